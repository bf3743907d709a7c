variables {
  name            = "network"
  module          = { remote = "git::https://git.example/network.git" }
  service_account = { namespace = "crossplane-system", name = "provider-terraform" }
}

run "keeps_text_as_text" {
  command = plan

  variables {
    vars = { note = "a: b\n---\nkind: Secret" }
  }

  assert {
    condition     = yamldecode(capt_manifests.workspace.yaml).spec.forProvider.vars[0].value == var.vars.note
    error_message = "A variable changed on its way into the Workspace."
  }

  assert {
    condition     = yamldecode(capt_manifests.workspace.yaml).spec.forProvider.source == "Remote"
    error_message = "The source is wrong."
  }
}

run "needs_one_module" {
  command = plan

  variables {
    module = {}
  }

  expect_failures = [var.module]
}

run "namespaced_opentofu" {
  command = plan

  variables {
    namespace         = "team"
    engine            = "opentofu"
    orphan            = true
    connection_secret = { name = "outputs" }
  }

  assert {
    condition     = yamldecode(capt_manifests.workspace.yaml).apiVersion == "opentofu.m.upbound.io/v1beta1"
    error_message = "The API group is wrong."
  }

  assert {
    condition     = !contains(yamldecode(capt_manifests.workspace.yaml).spec.managementPolicies, "Delete")
    error_message = "An orphan must not be destroyed."
  }
}

run "a_namespaced_workspace_stays_in_its_namespace" {
  command = plan

  variables {
    namespace         = "team"
    connection_secret = { namespace = "other", name = "outputs" }
  }

  expect_failures = [capt_manifests.support]
}
