data "aws_partition" "current" {}

data "aws_caller_identity" "current" {}

locals {
  partition          = data.aws_partition.current.partition
  eks_arn            = "arn:${local.partition}:eks:${var.region}:${data.aws_caller_identity.current.account_id}"
  kubernetes_version = regex("1\\.[0-9]+", var.kubernetes_version)
  tags               = merge(var.tags, { "karpenter.sh/discovery" = var.cluster_name })
  key_arn            = var.kms_key == null ? aws_kms_key.this[0].arn : var.kms_key.arn
  is_ipv6            = var.ip_family == "ipv6"

  control_plane_subnets = coalesce(var.control_plane_subnets, var.private_subnets)
}

# The policy is left to AWS's default, which defers to IAM. Naming the caller in it would change it with each caller.
resource "aws_kms_key" "this" {
  count = var.kms_key == null ? 1 : 0

  description         = "${var.cluster_name} cluster encryption key"
  enable_key_rotation = true
  tags                = var.tags
}

resource "aws_cloudwatch_log_group" "this" {
  name              = "/aws/eks/${var.cluster_name}/cluster"
  retention_in_days = var.log_retention_days
  kms_key_id        = var.cloudwatch_log_group_kms_key_id
  tags              = merge(local.tags, { Name = "/aws/eks/${var.cluster_name}/cluster" })

  # The clean-up then comes after this has gone, and finds the group that EKS may make in its place.
  depends_on = [capt_cluster_cleanup.this]
}

resource "aws_eks_cluster" "this" {
  name                      = var.cluster_name
  version                   = local.kubernetes_version
  force_update_version      = var.force_update_version
  role_arn                  = local.cluster_role_arn
  enabled_cluster_log_types = var.log_types
  tags                      = local.tags

  # Auto Mode brings its own networking and DNS.
  bootstrap_self_managed_addons = local.has_default_addons

  access_config {
    authentication_mode                         = var.authentication_mode
    bootstrap_cluster_creator_admin_permissions = false
  }

  vpc_config {
    subnet_ids              = local.control_plane_subnets
    security_group_ids      = length(local.control_plane_security_groups) > 0 ? local.control_plane_security_groups : null
    endpoint_public_access  = var.endpoint_public_access
    endpoint_private_access = var.endpoint_private_access
    public_access_cidrs     = var.endpoint_public_access ? var.public_access_cidrs : null
  }

  encryption_config {
    resources = ["secrets"]

    provider {
      key_arn = local.key_arn
    }
  }

  dynamic "kubernetes_network_config" {
    for_each = local.is_ipv6 || var.service_cidr != null ? [true] : []

    content {
      ip_family         = local.is_ipv6 ? "ipv6" : null
      service_ipv4_cidr = var.service_cidr
    }
  }

  dynamic "upgrade_policy" {
    for_each = var.support_type[*]

    content {
      support_type = upgrade_policy.value
    }
  }

  dynamic "zonal_shift_config" {
    for_each = var.zonal_shift[*]

    content {
      enabled = zonal_shift_config.value
    }
  }

  lifecycle {
    ignore_changes = [
      # These act only at creation, and a difference would replace the cluster.
      access_config[0].bootstrap_cluster_creator_admin_permissions, bootstrap_self_managed_addons,
      # capt_cluster_settings changes these. hashicorp/aws would switch off what was enabled by hand, and before 6.13 it
      # replaces the cluster when Auto Mode loses its last pool.
      zonal_shift_config, compute_config, storage_config, kubernetes_network_config[0].elastic_load_balancing,
    ]

    precondition {
      condition     = var.enable_cluster_creator_admin_permissions || !var.enable_karpenter || length(var.access_entries) > 0
      error_message = "Nobody could install Karpenter. Give the role that runs Terraform an entry in access_entries, with AmazonEKSClusterAdminPolicy."
    }

    precondition {
      condition     = var.node_iam_role_attach_cni_policy || local.cni_has_own_role
      error_message = "Pods would get no addresses. Give the vpc-cni add-on a service_account_role, or aws-node a Pod Identity association."
    }

    precondition {
      condition     = var.endpoint_public_access || var.endpoint_private_access
      error_message = "The cluster would have no endpoint. Set endpoint_public_access or endpoint_private_access."
    }

    precondition {
      condition     = !local.is_ipv6 || var.service_cidr == null
      error_message = "With ip_family = \"ipv6\", EKS chooses the range of Services. Remove service_cidr."
    }

    precondition {
      condition     = !var.enable_karpenter || local.has_default_addons
      error_message = "Karpenter would have nowhere to run. Set enable_fargate, add to node_groups, or set enable_karpenter = false."
    }
  }

  depends_on = [
    aws_cloudwatch_log_group.this, aws_iam_role_policy_attachment.this, aws_iam_role_policy_attachment.cluster_encryption,
    capt_cluster_cleanup.this, module.auto_mode_role,
  ]
}

resource "capt_cluster_settings" "this" {
  # The id is unknown while the cluster is new, which has the settings made again.
  cluster_name        = aws_eks_cluster.this.id
  region              = var.region
  deletion_protection = var.deletion_protection
  zonal_shift         = var.zonal_shift
  auto_mode           = var.auto_mode == null ? null : { node_pools = var.auto_mode.node_pools, node_role_arn = module.auto_mode_role[0].arn }
}

resource "aws_iam_openid_connect_provider" "oidc_provider" {
  url            = aws_eks_cluster.this.identity[0].oidc[0].issuer
  client_id_list = ["sts.amazonaws.com"]
  tags           = merge(local.tags, { Name = "${var.cluster_name}-eks-irsa" })
}

# Whatever goes into the cluster takes its way in from here, and so is created after and destroyed before
# the access, the network and the DNS that it needs.
resource "terraform_data" "usable" {
  input = { eks = { name = aws_eks_cluster.this.name, region = var.region } }

  # This replaces nothing. It records how the cluster began, and is null in a state that is older than it.
  triggers_replace = { adopted = var.adopt_existing }

  lifecycle {
    ignore_changes = [triggers_replace]
  }

  depends_on = [
    aws_eks_access_policy_association.cluster_creator, aws_eks_access_policy_association.this, aws_eks_addon.dns, module.fargate_profile, aws_eks_node_group.this,
    aws_ec2_tag.cluster_primary_security_group,
    aws_vpc_security_group_ingress_rule.this, aws_vpc_security_group_egress_rule.this, aws_vpc_security_group_ingress_rule.private_access,
    aws_eks_pod_identity_association.this, module.service_account_role, capt_cluster_settings.this,
  ]
}
