mock_provider "capt" {}

mock_provider "aws" {
  mock_data "aws_partition" {
    defaults = { partition = "aws-us-gov", dns_suffix = "amazonaws.com" }
  }

  mock_resource "aws_iam_role" {
    defaults = { arn = "arn:aws-us-gov:iam::123456789012:role/a-role-name-of-the-longest-kind-that-iam-allows-0123456789012345" }
  }

  mock_resource "aws_iam_policy" {
    defaults = { arn = "arn:aws-us-gov:iam::123456789012:policy/mock" }
  }

  mock_resource "aws_sqs_queue" {
    defaults = { arn = "arn:aws-us-gov:sqs:us-gov-west-1:123456789012:a-queue-name-of-the-longest-kind-that-sqs-allows-0123456789012345678901234567890" }
  }
}

variables {
  region             = "ap-southeast-3"
  cluster_name       = "demo"
  cluster_endpoint   = "https://demo.example"
  oidc_provider_arn  = "arn:aws-us-gov:iam::123456789012:oidc-provider/oidc.example/id/1"
  kubernetes_version = "1.35"
}

run "fits_aws_limits_with_the_longest_name" {
  variables {
    cluster_name = join("", [for _ in range(100) : "x"])
  }

  assert {
    condition     = length(aws_iam_policy.controller.policy) <= 6144 && length(aws_iam_role_policy.controller.policy) <= 10240
    error_message = "A policy is too long."
  }

  assert {
    condition     = length(aws_iam_role.node[0].name) <= 64 && length(aws_sqs_queue.this.name) <= 80
    error_message = "A name is too long."
  }

  assert {
    condition = alltrue([
      for statement in jsondecode(aws_iam_policy.controller.policy).Statement :
      strcontains(jsonencode(statement), "kubernetes.io/cluster/${var.cluster_name}") if statement.Sid != "LaunchFrom"
    ])
    error_message = "A statement is not scoped to the cluster's tag."
  }
}

run "merges_values" {
  variables {
    values = { replicas = 1, settings = { batchIdleDuration = "5s" } }
  }

  assert {
    condition     = yamldecode(capt_helm_release_safe.karpenter[0].values[0]).settings.clusterName == "demo" && yamldecode(capt_helm_release_safe.karpenter[0].values[0]).settings.batchIdleDuration == "5s"
    error_message = "The user's settings and the module's are not both there."
  }
}

run "restarts_on_an_upgrade_and_is_sized" {
  variables {
    kubernetes_version   = "1.36"
    controller_resources = { cpu = "1", memory = "1Gi" }
    values               = { podAnnotations = { mine = "kept" }, controller = { env = [] } }
  }

  assert {
    condition     = yamldecode(capt_helm_release_safe.karpenter[0].values[0]).podAnnotations == { mine = "kept", kubernetes-version = "1.36" }
    error_message = "The pods would stay on the old kubelet."
  }

  assert {
    condition     = keys(yamldecode(capt_helm_release_safe.karpenter[0].values[0]).controller) == ["env", "resources"]
    error_message = "The controller lacks its resources or the user's values."
  }
}

run "uses_an_existing_role" {
  variables {
    node_role = { arn = "arn:aws:iam::123456789012:role/team/nodes" }
  }

  assert {
    condition     = length(aws_iam_role.node) + length(aws_iam_role_policy_attachment.node) == 0 && output.karpenter.ec2_node_class.role == "nodes"
    error_message = "The role is not used as it is."
  }
}

run "installs_nothing" {
  variables {
    install = "none"
  }

  assert {
    condition     = length(capt_helm_release_safe.karpenter) + length(capt_manifests.node_pool) == 0 && output.karpenter.queue_name == "Karpenter-demo"
    error_message = "Only the AWS side should be there."
  }
}

run "refuses_a_karpenter_that_is_too_old" {
  command = plan

  variables {
    kubernetes_version = "1.36"
    karpenter_version  = "1.9.0"
  }

  expect_failures = [capt_helm_release_safe.karpenter]
}

run "refuses_a_selector_that_takes_every_cluster" {
  command = plan

  variables {
    helm_chart_proxy = { cluster_selector = {} }
  }

  expect_failures = [var.helm_chart_proxy]
}
