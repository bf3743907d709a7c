# The role behind the caller's session.
data "aws_iam_session_context" "current" {
  arn = data.aws_caller_identity.current.arn
}

locals {
  access_policy_arn = "arn:${local.partition}:eks::aws:cluster-access-policy"

  access_policies = merge([
    for key, entry in var.access_entries : {
      for policy, namespaces in entry.policies : "${key}_${policy}" => { entry = key, policy = policy, namespaces = namespaces }
    }
  ]...)
}

resource "aws_eks_access_entry" "cluster_creator" {
  count = var.enable_cluster_creator_admin_permissions ? 1 : 0

  cluster_name  = aws_eks_cluster.this.id
  principal_arn = data.aws_iam_session_context.current.issuer_arn
  tags          = local.tags

  lifecycle {
    # The admin is whoever created the cluster, not whoever runs this plan. Add others through access_entries.
    ignore_changes = [principal_arn]
  }
}

resource "aws_eks_access_policy_association" "cluster_creator" {
  count = length(aws_eks_access_entry.cluster_creator)

  cluster_name  = aws_eks_cluster.this.id
  principal_arn = aws_eks_access_entry.cluster_creator[0].principal_arn
  policy_arn    = "${local.access_policy_arn}/AmazonEKSClusterAdminPolicy"

  access_scope {
    type = "cluster"
  }
}

resource "aws_eks_access_entry" "this" {
  for_each = var.access_entries

  cluster_name      = aws_eks_cluster.this.id
  principal_arn     = each.value.principal_arn
  type              = each.value.type
  kubernetes_groups = each.value.kubernetes_groups
  tags              = local.tags

  # A principal has one entry, so the creator's must be gone before one of these takes its place.
  depends_on = [aws_eks_access_entry.cluster_creator]
}

resource "aws_eks_access_policy_association" "this" {
  for_each = local.access_policies

  cluster_name  = aws_eks_cluster.this.id
  principal_arn = aws_eks_access_entry.this[each.value.entry].principal_arn
  policy_arn    = "${local.access_policy_arn}/${each.value.policy}"

  access_scope {
    type       = length(each.value.namespaces) > 0 ? "namespace" : "cluster"
    namespaces = each.value.namespaces
  }
}
