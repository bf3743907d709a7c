locals {
  # Until Karpenter has made nodes, these namespaces have nowhere else to run.
  fargate_namespaces = merge(
    { coredns = "kube-system" },
    var.enable_karpenter ? { karpenter = var.karpenter_namespace } : {},
    local.uses_flux ? { flux = "flux-system" } : {},
  )

  fargate_profiles = merge(
    { for name, namespace in local.fargate_namespaces : name => { selectors = [{ namespace = namespace, labels = {} }], subnet_ids = null } if var.enable_fargate },
    var.fargate_profiles,
  )
}

module "fargate_profile" {
  source   = "./fargate-profile"
  for_each = local.fargate_profiles

  name                 = each.key
  cluster_name         = aws_eks_cluster.this.id
  partition            = local.partition
  source_arn           = "${local.eks_arn}:fargateprofile/${var.cluster_name}/*"
  subnet_ids           = coalesce(each.value.subnet_ids, var.private_subnets)
  selectors            = each.value.selectors
  policy_arns          = local.ipv6_policy_arns
  permissions_boundary = var.permissions_boundary
  tags                 = local.tags

  depends_on = [aws_eks_addon.networking]
}

# This is the last step of an upgrade.
resource "capt_fargate_restart" "this" {
  count = var.restart_fargate_pods && length(local.fargate_profiles) > 0 ? 1 : 0

  cluster            = terraform_data.usable.input
  kubernetes_version = local.kubernetes_version
  selectors          = flatten([for profile in local.fargate_profiles : profile.selectors])

  depends_on = [module.flux, module.karpenter, aws_eks_addon.further]
}
