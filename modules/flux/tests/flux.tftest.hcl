mock_provider "capt" {}

run "uses_the_chart_by_default" {
  command = plan

  assert {
    condition     = capt_helm_release_safe.this[0].chart == "flux2" && length(capt_manifests.this) == 0
    error_message = "The chart alone should be installed."
  }
}

run "a_resource_set_needs_manifests" {
  command = plan

  variables {
    resource_set = {}
  }

  expect_failures = [capt_manifests.resource_set]
}

run "refuses_a_path_for_manifests" {
  command = plan

  variables {
    manifests = "./flux.yaml"
  }

  expect_failures = [var.manifests]
}
