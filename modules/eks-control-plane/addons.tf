# A new cluster comes up in this order: networking, then compute, then CoreDNS, which is never healthy without compute.

locals {
  networking_memory = { eks-pod-identity-agent = "32M", kube-proxy = "64M", vpc-cni = "128M" }
  coredns_resources = { cpu = "0.25", memory = "256M" }

  default_configuration = merge(
    { for name, memory in local.networking_memory : name => jsonencode({ resources = { requests = { cpu = "0.1", memory = memory } } }) },
    { coredns = jsonencode({ computeType = "Fargate", resources = { limits = local.coredns_resources, requests = local.coredns_resources } }) },
  )

  addons = {
    for name in setunion(keys(local.default_configuration), keys(var.addons)) : name => {
      version                  = try(var.addons[name].version, null)
      service_account_role_arn = try(var.addons[name].service_account_role_arn, null)
      configuration_values     = try(coalesce(var.addons[name].configuration_values), local.default_configuration[name], null)
    }
  }

  # Until Karpenter has made nodes, these namespaces have nowhere else to run.
  fargate_namespaces = merge(
    { coredns = "kube-system" },
    var.enable_karpenter ? { karpenter = var.karpenter_namespace } : {},
    local.uses_flux ? { flux = "flux-system" } : {},
  )

  fargate_profiles = merge(
    { for name, namespace in local.fargate_namespaces : name => { selectors = [{ namespace = namespace, labels = {} }] } },
    var.fargate_profiles,
  )
}

data "aws_eks_addon_version" "default" {
  for_each = local.addons

  addon_name         = each.key
  kubernetes_version = local.kubernetes_version
}

resource "aws_eks_addon" "networking" {
  for_each = { for name, addon in local.addons : name => addon if contains(keys(local.networking_memory), name) }

  cluster_name                = aws_eks_cluster.this.id
  addon_name                  = each.key
  addon_version               = coalesce(each.value.version, data.aws_eks_addon_version.default[each.key].version)
  configuration_values        = each.value.configuration_values
  service_account_role_arn    = each.value.service_account_role_arn
  preserve                    = true
  resolve_conflicts_on_create = "OVERWRITE"
  resolve_conflicts_on_update = "OVERWRITE"
  tags                        = local.tags
}

module "fargate_profile" {
  source   = "./fargate-profile"
  for_each = local.fargate_profiles

  name         = each.key
  cluster_name = aws_eks_cluster.this.id
  partition    = local.partition
  source_arn   = "${local.eks_arn}:fargateprofile/${var.cluster_name}/*"
  subnet_ids   = var.private_subnets
  selectors    = each.value.selectors
  tags         = local.tags

  depends_on = [aws_eks_addon.networking]
}

resource "aws_eks_addon" "this" {
  for_each = { for name, addon in local.addons : name => addon if !contains(keys(local.networking_memory), name) }

  cluster_name                = aws_eks_cluster.this.id
  addon_name                  = each.key
  addon_version               = coalesce(each.value.version, data.aws_eks_addon_version.default[each.key].version)
  configuration_values        = each.value.configuration_values
  service_account_role_arn    = each.value.service_account_role_arn
  preserve                    = true
  resolve_conflicts_on_create = "OVERWRITE"
  resolve_conflicts_on_update = "OVERWRITE"
  tags                        = local.tags

  depends_on = [module.fargate_profile]
}
