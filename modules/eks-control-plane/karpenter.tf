locals {
  uses_flux = var.enable_karpenter && var.karpenter_install == "flux"
}

# Flux must come up in this same apply: one delivered by a ClusterResourceSet arrives only after it.
module "flux" {
  source = "../flux"
  count  = local.uses_flux && var.flux.install ? 1 : 0

  cluster   = terraform_data.usable.input
  manifests = var.flux.manifests
  chart     = var.flux.chart
}

module "karpenter" {
  source = "../karpenter"
  count  = var.enable_karpenter ? 1 : 0

  region             = var.region
  cluster_name       = var.cluster_name
  cluster_endpoint   = aws_eks_cluster.this.endpoint
  oidc_provider_arn  = aws_iam_openid_connect_provider.oidc_provider.arn
  kubernetes_version = local.kubernetes_version
  cluster            = terraform_data.usable.input

  install            = var.karpenter_install
  namespace          = var.karpenter_namespace
  karpenter_version  = var.karpenter_version
  chart              = var.karpenter_chart
  values             = var.karpenter_values
  node_classes       = var.karpenter_node_classes
  node_pools         = var.karpenter_node_pools
  instance_tags      = var.karpenter_instance_tags
  helm_chart_proxy   = var.karpenter_helm_chart_proxy
  flux_namespace     = one(module.flux[*].namespace)
  flux_drift         = var.karpenter_flux_drift
  flux_upgrades_crds = var.auto_mode == null
  create_spot_role   = var.create_spot_role
  adopt_existing     = var.adopt_existing
  strict_adoption    = var.strict_adoption
  drain_timeout      = var.drain_timeout
  limit_drain        = false
  tags               = var.tags

  # Fargate gives a pod that asks for nothing a quarter of a CPU.
  controller_resources = local.began_as_new ? { cpu = "1", memory = "1Gi" } : null
  node_role_name       = var.karpenter_node_role_name
  node_role            = var.karpenter_node_role
  node_policy_arns     = local.node_policy_arns
  attach_cni_policy    = var.node_iam_role_attach_cni_policy
  permissions_boundary = var.permissions_boundary
}
