mock_provider "capt" {}

mock_provider "aws" {
  mock_data "aws_partition" {
    defaults = { partition = "aws" }
  }

  mock_data "aws_caller_identity" {
    defaults = { arn = "arn:aws:iam::123456789012:user/terraform", account_id = "123456789012" }
  }

  mock_data "aws_iam_session_context" {
    defaults = { issuer_arn = "arn:aws:iam::123456789012:user/terraform" }
  }

  mock_data "aws_eks_addon_version" {
    defaults = { version = "v1.0.0-eksbuild.1" }
  }
}

variables {
  region             = "ap-northeast-1"
  cluster_name       = "demo"
  kubernetes_version = "v1.35.0"
  vpc_id             = "vpc-1"
  private_subnets    = ["subnet-1", "subnet-2"]
}

run "is_the_template" {
  command = plan

  assert {
    condition     = aws_eks_cluster.this.version == "1.35" && aws_iam_role.this.name_prefix == "demo-cluster-"
    error_message = "The version is not normalised, or the role's prefix has changed."
  }

  assert {
    condition     = keys(module.fargate_profile) == ["coredns", "karpenter"] && keys(aws_eks_addon.networking) == ["eks-pod-identity-agent", "kube-proxy", "vpc-cni"]
    error_message = "The profiles or add-ons are not the template's."
  }
}

run "without_karpenter_and_with_the_longest_name" {
  command = plan

  variables {
    enable_karpenter = false
    cluster_name     = join("", [for _ in range(100) : "x"])
  }

  assert {
    condition     = keys(module.fargate_profile) == ["coredns"] && output.karpenter == null
    error_message = "Something of Karpenter is left."
  }
}

run "gives_flux_somewhere_to_run" {
  command = plan

  variables {
    karpenter_install = "flux"
  }

  assert {
    condition     = contains(keys(module.fargate_profile), "flux") && length(module.flux) == 1
    error_message = "Flux would wait for nodes that wait for Flux."
  }
}

run "refuses_leftover_placeholders" {
  command = plan

  variables {
    region             = "$${region}"
    kubernetes_version = "$${kubernetes_version}"
  }

  expect_failures = [var.region, var.kubernetes_version]
}
