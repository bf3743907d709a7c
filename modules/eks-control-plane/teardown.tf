# A destroy runs these between the things that they depend on and the things that depend on them.

resource "capt_cluster_cleanup" "this" {
  count = var.cleanup.enabled ? 1 : 0

  cluster_name   = var.cluster_name
  region         = var.region
  vpc_id         = var.vpc_id
  delete_volumes = var.cleanup.delete_volumes
  keep_tag       = var.cleanup.keep_tag
  dry_run        = var.cleanup.dry_run
  timeout        = var.cleanup.timeout

  # What is left behind sits in these.
  depends_on = [var.private_subnets, var.control_plane_subnets, var.additional_security_group_ids, aws_security_group.this]
}

# This is not Karpenter's module's, so that taking Karpenter out of a living cluster still respects what protects a pod.
resource "capt_drain_deadline" "this" {
  cluster      = terraform_data.usable.input
  node_pools   = var.enable_karpenter ? module.karpenter[0].drain.node_pools : []
  grace_period = one(module.karpenter[*].drain.grace_period)

  depends_on = [module.karpenter]
}
