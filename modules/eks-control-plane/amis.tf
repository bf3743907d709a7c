# AWS publishes the newest release of each AMI type as a parameter.

locals {
  amazon_linux = "/aws/service/eks/optimized-ami/${local.kubernetes_version}"
  bottlerocket = "/aws/service/bottlerocket/aws-k8s-${local.kubernetes_version}"

  release_parameters = {
    AL2_x86_64                 = "${local.amazon_linux}/amazon-linux-2/recommended/release_version"
    AL2_x86_64_GPU             = "${local.amazon_linux}/amazon-linux-2-gpu/recommended/release_version"
    AL2_ARM_64                 = "${local.amazon_linux}/amazon-linux-2-arm64/recommended/release_version"
    AL2023_x86_64_STANDARD     = "${local.amazon_linux}/amazon-linux-2023/x86_64/standard/recommended/release_version"
    AL2023_x86_64_NVIDIA       = "${local.amazon_linux}/amazon-linux-2023/x86_64/nvidia/recommended/release_version"
    AL2023_x86_64_NEURON       = "${local.amazon_linux}/amazon-linux-2023/x86_64/neuron/recommended/release_version"
    AL2023_ARM_64_STANDARD     = "${local.amazon_linux}/amazon-linux-2023/arm64/standard/recommended/release_version"
    AL2023_ARM_64_NVIDIA       = "${local.amazon_linux}/amazon-linux-2023/arm64/nvidia/recommended/release_version"
    BOTTLEROCKET_x86_64        = "${local.bottlerocket}/x86_64/latest/image_version"
    BOTTLEROCKET_x86_64_FIPS   = "${local.bottlerocket}-fips/x86_64/latest/image_version"
    BOTTLEROCKET_x86_64_NVIDIA = "${local.bottlerocket}-nvidia/x86_64/latest/image_version"
    BOTTLEROCKET_ARM_64        = "${local.bottlerocket}/arm64/latest/image_version"
    BOTTLEROCKET_ARM_64_FIPS   = "${local.bottlerocket}-fips/arm64/latest/image_version"
    BOTTLEROCKET_ARM_64_NVIDIA = "${local.bottlerocket}-nvidia/arm64/latest/image_version"
  }
}

data "aws_ssm_parameter" "release_version" {
  for_each = { for name, group in var.node_groups : name => group.ami_type if group.use_latest_ami_release_version }

  name = local.release_parameters[each.value]

  lifecycle {
    precondition {
      condition     = contains(keys(local.release_parameters), each.value)
      error_message = "node_groups.${each.key} cannot follow the newest AMI of ${each.value}. Set release_version."
    }
  }
}
