locals {
  issuer = trimprefix(aws_eks_cluster.this.identity[0].oidc[0].issuer, "https://")

  wholly_on_fargate = flatten([
    for profile in local.fargate_profiles : [for selector in profile.selectors : selector.namespace if length(selector.labels) == 0]
  ])
}

module "service_account_role" {
  source   = "./role"
  for_each = var.service_account_roles

  name = "${var.cluster_name}-${each.key}"
  trust = jsonencode({
    Action    = "sts:AssumeRoleWithWebIdentity"
    Principal = { Federated = aws_iam_openid_connect_provider.oidc_provider.arn }
    Condition = {
      StringEquals = {
        "${local.issuer}:aud" = "sts.amazonaws.com"
        "${local.issuer}:sub" = "system:serviceaccount:${each.value.namespace}:${each.value.service_account}"
      }
    }
  })
  policy_arns          = each.value.policy_arns
  policies             = each.value.policies
  permissions_boundary = var.permissions_boundary
  tags                 = var.tags
}

module "pod_identity_role" {
  source   = "./role"
  for_each = { for name, association in var.pod_identity_associations : name => association if length(association.policy_arns) + length(association.policies) > 0 }

  name                 = "${var.cluster_name}-${each.key}"
  trust                = jsonencode({ Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } })
  policy_arns          = each.value.policy_arns
  policies             = each.value.policies
  permissions_boundary = var.permissions_boundary
  tags                 = var.tags
}

resource "aws_eks_pod_identity_association" "this" {
  for_each = var.pod_identity_associations

  cluster_name    = aws_eks_cluster.this.id
  namespace       = each.value.namespace
  service_account = each.value.service_account
  role_arn        = contains(keys(module.pod_identity_role), each.key) ? module.pod_identity_role[each.key].arn : each.value.role_arn
  tags            = var.tags

  lifecycle {
    precondition {
      condition     = !contains(local.wholly_on_fargate, each.value.namespace)
      error_message = "pod_identity_associations.${each.key} is for namespace ${each.value.namespace}, whose pods run on Fargate, which has no Pod Identity. Use service_account_roles."
    }
  }
}
