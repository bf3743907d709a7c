variables {
  cluster_name = "demo"
  region       = "ap-northeast-1"
}

run "writes_no_secret_unless_asked" {
  command = plan

  assert {
    condition     = capt_kubeconfig.this.secret == null && capt_kubeconfig.this.auth.eks.region == "ap-northeast-1"
    error_message = "CAPT owns the Secret."
  }
}

run "writes_the_secret_when_asked" {
  command = plan

  variables {
    secret = { namespace = "clusters" }
  }

  assert {
    condition     = capt_kubeconfig.this.secret.namespace == "clusters"
    error_message = "The Secret is missing."
  }
}

run "refuses_a_leftover_placeholder" {
  command = plan

  variables {
    region = "$${region}"
  }

  expect_failures = [var.region]
}
