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
    condition     = aws_eks_cluster.this.version == "1.35" && aws_iam_role.this[0].name_prefix == "demo-cluster-"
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

run "runs_on_node_groups_alone" {
  command = plan

  variables {
    enable_karpenter = false
    enable_fargate   = false
    node_groups      = { own = { role = { arn = "arn:aws:iam::123456789012:role/nodes" } }, rocket = { ami_type = "BOTTLEROCKET_ARM_64" } }
    addons           = { coredns = { version = "v1.2.3-eksbuild.4" } }
  }

  assert {
    condition     = length(module.fargate_profile) == 0 && !strcontains(aws_eks_addon.dns["coredns"].configuration_values, "Fargate") && keys(module.node_group_role) == ["rocket"]
    error_message = "Something of Fargate is left, or a group has the wrong role."
  }

  assert {
    condition     = aws_launch_template.node_group["rocket"].block_device_mappings[0].device_name == "/dev/xvdb"
    error_message = "disk_size would not reach Bottlerocket's data volume."
  }

  assert {
    condition     = !contains(keys(data.aws_eks_addon_version.default), "coredns")
    error_message = "A pinned add-on is looked up."
  }
}

run "runs_in_auto_mode_alone" {
  command = plan

  variables {
    enable_karpenter = false
    enable_fargate   = false
    auto_mode        = {}
  }

  assert {
    condition     = length(local.addons) == 0 && !aws_eks_cluster.this.bootstrap_self_managed_addons && contains(keys(aws_iam_role_policy_attachment.this), "AmazonEKSComputePolicy")
    error_message = "The cluster has add-ons that Auto Mode replaces, or lacks its policies."
  }
}

run "uses_what_exists" {
  command = plan

  variables {
    cluster_role          = { arn = "arn:aws:iam::123456789012:role/eks" }
    kms_key               = { arn = "arn:aws:kms:ap-northeast-1:123456789012:key/1" }
    control_plane_subnets = ["subnet-3", "subnet-4"]
    security_groups       = { nodes = { control_plane = false, nodes = true }, api = {} }
    security_group_rules  = { web = { from_port = 80, cidr = "10.0.0.0/8" } }
  }

  assert {
    condition     = length(aws_iam_role.this) + length(aws_kms_key.this) == 0 && aws_eks_cluster.this.vpc_config[0].subnet_ids == toset(["subnet-3", "subnet-4"])
    error_message = "A role or key is made, or the control plane is in the nodes' subnets."
  }

  assert {
    condition     = [for group in aws_security_group.this : can(group.tags["karpenter.sh/discovery"])] == [false, true] && aws_vpc_security_group_ingress_rule.this["web"].to_port == 80
    error_message = "Karpenter would find the wrong groups, or a rule lacks its last port."
  }
}

run "refuses_pod_identity_on_fargate" {
  command = plan

  variables {
    pod_identity_associations = { ebs = { namespace = "kube-system", service_account = "ebs", role_arn = "arn:aws:iam::123456789012:role/ebs" } }
  }

  expect_failures = [aws_eks_pod_identity_association.this]
}

run "refuses_karpenter_without_compute" {
  command = plan

  variables {
    enable_fargate = false
  }

  expect_failures = [aws_eks_cluster.this]
}

run "refuses_bad_input" {
  command = plan

  variables {
    node_groups               = { a = { min_size = 5 } }
    security_group_rules      = { a = { from_port = 80 } }
    pod_identity_associations = { a = { namespace = "a", service_account = "a" } }
    auto_mode                 = { node_pools = ["gpu"] }
    permissions_boundary      = "boundary"
    kms_key                   = { arn = "alias/key" }
    log_types                 = ["all"]
    support_type              = "LONG"
    service_cidr              = "10.0.0.0/8"
  }

  expect_failures = [
    var.node_groups, var.security_group_rules, var.pod_identity_associations, var.auto_mode, var.permissions_boundary,
    var.kms_key, var.log_types, var.support_type, var.service_cidr,
  ]
}

run "follows_new_amis" {
  command = plan

  override_data {
    target = data.aws_ssm_parameter.release_version
    values = { value = "1.35.2-20260101" }
  }

  variables {
    node_groups = { a = { use_latest_ami_release_version = true, ami_type = "AL2023_ARM_64_STANDARD" }, b = { metadata_hop_limit = 2 } }
  }

  assert {
    condition     = data.aws_ssm_parameter.release_version["a"].name == "/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/arm64/standard/recommended/release_version" && aws_eks_node_group.this["a"].release_version == "1.35.2-20260101"
    error_message = "The group does not get the newest release of its AMI type."
  }

  assert {
    condition     = [for template in aws_launch_template.node_group : template.metadata_options[0].http_put_response_hop_limit] == [1, 2]
    error_message = "Pods can take the node's role by default, or cannot when they should."
  }
}

run "refuses_amazon_linux_2" {
  command = plan

  variables {
    kubernetes_version = "1.33"
    node_groups        = { a = { ami_type = "AL2_x86_64" } }
  }

  expect_failures = [aws_eks_node_group.this]
}

run "takes_amazon_linux_2_while_there_is_one" {
  command = plan

  variables {
    kubernetes_version = "1.32"
    node_groups        = { a = { ami_type = "AL2_x86_64", release_version = "1.32.1-20250101" } }
  }

  assert {
    condition     = aws_eks_node_group.this["a"].ami_type == "AL2_x86_64"
    error_message = "The group has another AMI type."
  }
}

run "refuses_a_release_of_another_version" {
  command = plan

  variables {
    node_groups = { a = { release_version = "1.34.1-20250101" } }
  }

  expect_failures = [aws_eks_node_group.this]
}
