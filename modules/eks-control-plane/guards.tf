# Each guard fails the plan by a postcondition, which stops no destroy.

locals {
  # What would disturb a running cluster is a default only for those that began with it.
  began_as_new = !try(terraform_data.usable.triggers_replace.adopted, true)
  # That description never changes, and so tells who made the policy.
  built_upstream = anytrue([for policy in aws_iam_policy.cluster_encryption : policy.description != local.encryption_policy_description])
}

resource "capt_replacement_guard" "this" {
  enabled       = var.prevent_replacement
  switch_name   = "prevent_replacement"
  list_refusals = true
  witness       = local.built_upstream ? "built by the upstream template" : null
  watch = {
    "the EKS cluster"                  = aws_eks_cluster.this.arn
    "the key of the cluster's Secrets" = local.key_arn
  }

  lifecycle {
    precondition {
      condition     = var.adopt_existing || !local.built_upstream || !local.began_as_new
      error_message = "The upstream template built this cluster. Set adopt_existing = true, or the apply would delete its IAM policy and fail on Karpenter."
    }

    postcondition {
      condition     = length(self.refusals) == 0
      error_message = join("\n\n", self.refusals)
    }
  }
}

resource "capt_replacement_guard" "node_groups" {
  count = min(1, length(var.node_groups))

  enabled       = var.prevent_replacement
  switch_name   = "prevent_replacement"
  list_refusals = true
  watch         = { for name, group in aws_eks_node_group.this : "node group ${name}" => group.arn if !contains(var.allow_disruption, "node_groups.${name}") }

  lifecycle {
    postcondition {
      condition     = length(self.refusals) == 0
      error_message = join("\n\n", self.refusals)
    }
  }
}

resource "capt_cluster_guard" "this" {
  cluster_arn          = aws_eks_cluster.this.arn
  kubernetes_version   = local.kubernetes_version
  rollback_to_version  = var.rollback_to_version == null ? null : regex("1\\.[0-9]+", var.rollback_to_version)
  force_update_version = var.force_update_version
  key_arn              = local.key_arn
  owns_key             = var.kms_key == null
  subnet_ids           = local.control_plane_subnets
  pinned               = local.pinned
  allow_disruption     = var.allow_disruption

  lifecycle {
    postcondition {
      condition     = length(self.refusals) == 0
      error_message = join("\n\n", self.refusals)
    }
  }
}

resource "capt_compute_guard" "this" {
  cluster_arn         = aws_eks_cluster.this.arn
  system_namespaces   = values(local.fargate_namespaces)
  has_auto_mode_nodes = try(length(var.auto_mode.node_pools), 0) > 0
  allow_disruption    = var.allow_disruption

  fargate_profiles = {
    for name, profile in local.fargate_profiles : name => {
      arn        = module.fargate_profile[name].arn
      subnet_ids = coalesce(profile.subnet_ids, var.private_subnets)
      selectors  = profile.selectors
    }
  }

  node_groups = {
    for name, group in aws_eks_node_group.this : name => {
      arn              = group.arn
      instance_types   = group.instance_types
      ami_type         = group.ami_type
      capacity_type    = group.capacity_type
      subnet_ids       = group.subnet_ids
      role_arn         = group.node_role_arn
      runs_system_pods = alltrue([for taint in var.node_groups[name].taints : taint.key == "CriticalAddonsOnly" || taint.effect == "PREFER_NO_SCHEDULE"])
    }
  }

  lifecycle {
    postcondition {
      condition     = length(self.refusals) == 0
      error_message = join("\n\n", self.refusals)
    }
  }
}
