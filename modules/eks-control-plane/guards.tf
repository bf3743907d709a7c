locals {
  # What would disturb a running cluster is a default only for those that began with it.
  began_as_new = !try(terraform_data.usable.triggers_replace.adopted, true)
  # That description never changes, and so tells who made the policy.
  built_upstream = anytrue([for policy in aws_iam_policy.cluster_encryption : policy.description != local.encryption_policy_description])

  cluster_attributes         = keys(aws_eks_cluster.this)
  aws_leaves_auto_mode_alone = contains(local.cluster_attributes, "control_plane_scaling_config")
}

resource "capt_replacement_guard" "this" {
  enabled     = var.prevent_replacement
  switch_name = "prevent_replacement"
  witness     = local.built_upstream ? "built by the upstream template" : null
  watch = {
    "the EKS cluster"                  = aws_eks_cluster.this.arn
    "the key of the cluster's Secrets" = local.key_arn
  }

  lifecycle {
    precondition {
      condition     = var.adopt_existing || !local.built_upstream || !local.began_as_new
      error_message = "The upstream template built this cluster. Set adopt_existing = true, or the apply would delete its IAM policy and fail on Karpenter."
    }
  }
}

resource "capt_replacement_guard" "node_groups" {
  count = min(1, length(var.node_groups))

  enabled     = var.prevent_replacement
  switch_name = "prevent_replacement"
  watch       = { for name, group in aws_eks_node_group.this : "node group ${name}" => group.arn }
}
