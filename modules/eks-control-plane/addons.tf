# A new cluster comes up in this order: networking; compute; CoreDNS, which is never healthy without compute; Karpenter; and
# further add-ons, which may need Karpenter's nodes.

locals {
  has_default_addons = var.enable_fargate || length(var.node_groups) > 0
  networking_memory  = { eks-pod-identity-agent = "32M", kube-proxy = "64M", vpc-cni = "128M" }
  coredns_resources  = { cpu = "0.25", memory = "256M" }

  coredns_configuration = merge(
    { resources = { limits = local.coredns_resources, requests = local.coredns_resources } },
    var.enable_fargate ? { computeType = "Fargate" } : {},
    # A pod on Fargate keeps its kubelet until it is restarted.
    local.kubernetes_version == terraform_data.first_kubernetes_version.input ? {} : { podAnnotations = { kubernetes-version = local.kubernetes_version } },
  )

  default_configuration = merge(
    { for name, memory in local.networking_memory : name => jsonencode({ resources = { requests = { cpu = "0.1", memory = memory } } }) },
    { coredns = jsonencode(local.coredns_configuration) },
  )

  addon_names   = setunion(local.has_default_addons ? concat(keys(local.networking_memory), ["coredns"]) : [], keys(var.addons))
  pinned_addons = [for name, addon in var.addons : name if addon.version != null]

  addons = {
    for name in local.addon_names : name => {
      version              = try(var.addons[name].version, null)
      role                 = try(var.addons[name].service_account_role, null)
      role_arn             = try(var.addons[name].service_account_role_arn, null)
      configuration_values = try(coalesce(var.addons[name].configuration_values), local.default_configuration[name], null)
    }
  }

  addon_versions = { for name, addon in local.addons : name => addon.version == null ? data.aws_eks_addon_version.default[name].version : addon.version }
  addon_roles    = { for name, addon in local.addons : name => addon.role == null ? addon.role_arn : module.service_account_role[addon.role].arn }
}

resource "terraform_data" "first_kubernetes_version" {
  input = local.kubernetes_version

  lifecycle {
    ignore_changes = [input]

    precondition {
      condition     = length(setsubtract(compact([for addon in var.addons : addon.service_account_role]), keys(var.service_account_roles))) == 0
      error_message = "An add-on's service_account_role must be a key of service_account_roles."
    }
  }
}

data "aws_eks_addon_version" "default" {
  for_each = setsubtract(local.addon_names, local.pinned_addons)

  addon_name         = each.key
  kubernetes_version = local.kubernetes_version
}

resource "aws_eks_addon" "networking" {
  for_each = { for name, addon in local.addons : name => addon if contains(keys(local.networking_memory), name) }

  cluster_name                = aws_eks_cluster.this.id
  addon_name                  = each.key
  addon_version               = local.addon_versions[each.key]
  configuration_values        = each.value.configuration_values
  service_account_role_arn    = local.addon_roles[each.key]
  preserve                    = true
  resolve_conflicts_on_create = "OVERWRITE"
  resolve_conflicts_on_update = "OVERWRITE"
  tags                        = local.tags

  # EKS creates no add-on, profile or node group while the cluster is being updated. All others come after these.
  depends_on = [capt_cluster_settings.this]
}

resource "aws_eks_addon" "dns" {
  for_each = { for name, addon in local.addons : name => addon if name == "coredns" }

  cluster_name                = aws_eks_cluster.this.id
  addon_name                  = each.key
  addon_version               = local.addon_versions[each.key]
  configuration_values        = each.value.configuration_values
  service_account_role_arn    = local.addon_roles[each.key]
  preserve                    = true
  resolve_conflicts_on_create = "OVERWRITE"
  resolve_conflicts_on_update = "OVERWRITE"
  tags                        = local.tags

  depends_on = [module.fargate_profile, aws_eks_node_group.this]
}

resource "aws_eks_addon" "further" {
  for_each = { for name, addon in local.addons : name => addon if !contains(keys(local.default_configuration), name) }

  cluster_name                = aws_eks_cluster.this.id
  addon_name                  = each.key
  addon_version               = local.addon_versions[each.key]
  configuration_values        = each.value.configuration_values
  service_account_role_arn    = local.addon_roles[each.key]
  preserve                    = true
  resolve_conflicts_on_create = "OVERWRITE"
  resolve_conflicts_on_update = "OVERWRITE"
  tags                        = local.tags

  depends_on = [terraform_data.usable, module.karpenter]
}
