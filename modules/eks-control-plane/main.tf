data "aws_partition" "current" {}

data "aws_caller_identity" "current" {}

locals {
  partition          = data.aws_partition.current.partition
  eks_arn            = "arn:${local.partition}:eks:${var.region}:${data.aws_caller_identity.current.account_id}"
  kubernetes_version = regex("1\\.[0-9]+", var.kubernetes_version)
  tags               = merge(var.tags, { "karpenter.sh/discovery" = var.cluster_name })
}

# The policy is left to AWS's default, which defers to IAM. Naming the caller in it would change it with each caller.
resource "aws_kms_key" "this" {
  description         = "${var.cluster_name} cluster encryption key"
  enable_key_rotation = true
  tags                = var.tags
}

resource "aws_cloudwatch_log_group" "this" {
  name              = "/aws/eks/${var.cluster_name}/cluster"
  retention_in_days = var.log_retention_days
  tags              = merge(local.tags, { Name = "/aws/eks/${var.cluster_name}/cluster" })
}

resource "aws_eks_cluster" "this" {
  name                      = var.cluster_name
  version                   = local.kubernetes_version
  role_arn                  = aws_iam_role.this.arn
  enabled_cluster_log_types = ["api", "audit", "authenticator"]
  tags                      = local.tags

  access_config {
    authentication_mode                         = "API_AND_CONFIG_MAP"
    bootstrap_cluster_creator_admin_permissions = false
  }

  vpc_config {
    subnet_ids              = var.private_subnets
    endpoint_public_access  = var.endpoint_public_access
    endpoint_private_access = var.endpoint_private_access
    public_access_cidrs     = var.endpoint_public_access ? var.public_access_cidrs : null
  }

  encryption_config {
    resources = ["secrets"]

    provider {
      key_arn = aws_kms_key.this.arn
    }
  }

  lifecycle {
    # This acts only at creation, and a difference would replace the cluster.
    ignore_changes = [access_config[0].bootstrap_cluster_creator_admin_permissions]

    precondition {
      condition     = var.endpoint_public_access || var.endpoint_private_access
      error_message = "The cluster would have no endpoint. Set endpoint_public_access or endpoint_private_access."
    }
  }

  depends_on = [aws_cloudwatch_log_group.this, aws_iam_role_policy_attachment.this, aws_iam_role_policy_attachment.cluster_encryption]
}

resource "capt_replacement_guard" "this" {
  enabled     = var.prevent_replacement
  switch_name = "prevent_replacement"
  watch = {
    "the EKS cluster"                  = aws_eks_cluster.this.arn
    "the key of the cluster's Secrets" = aws_kms_key.this.arn
  }
}

# Karpenter finds the security group by its discovery tag.
resource "aws_ec2_tag" "cluster_primary_security_group" {
  for_each = { for key, value in local.tags : key => value if key != "Name" }

  resource_id = aws_eks_cluster.this.vpc_config[0].cluster_security_group_id
  key         = each.key
  value       = each.value
}

resource "aws_iam_openid_connect_provider" "oidc_provider" {
  url            = aws_eks_cluster.this.identity[0].oidc[0].issuer
  client_id_list = ["sts.amazonaws.com"]
  tags           = merge(local.tags, { Name = "${var.cluster_name}-eks-irsa" })

  # hashicorp/aws 5.67 demands a thumbprint, which IAM does not use for EKS.
  thumbprint_list = [join("", [for _ in range(40) : "0"])]

  lifecycle {
    # A provider that exists keeps the thumbprint it has.
    ignore_changes = [thumbprint_list]
  }
}

# Whatever goes into the cluster takes its way in from here, and so is created after and destroyed before
# the access, the network and the DNS that it needs.
resource "terraform_data" "usable" {
  input = { eks = { name = aws_eks_cluster.this.name, region = var.region } }

  depends_on = [aws_eks_access_policy_association.cluster_creator, aws_eks_access_policy_association.this, aws_eks_addon.this, aws_ec2_tag.cluster_primary_security_group]
}
