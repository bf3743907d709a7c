locals {
  discovery_tag = { "karpenter.sh/discovery" = var.cluster_name }
  installed     = var.install != "none"

  node_pool_names = toset(local.installed ? keys(var.node_pools) : [])
  # The other half is for the instances to terminate.
  grace_period = var.drain_timeout == 0 ? 450 : floor(var.drain_timeout / 2)
}

# Where another controller installs Karpenter, its CRDs may come after this apply. The next one then creates these.

resource "capt_manifests" "node_class" {
  for_each = toset(local.installed ? keys(var.node_classes) : [])

  cluster         = local.cluster
  defer_unserved  = var.install != "helm"
  take_ownership  = var.adopt_existing
  strict_adoption = var.strict_adoption ? true : null
  wait            = false
  timeout         = var.drain_timeout

  yaml = yamlencode({
    apiVersion = "karpenter.k8s.aws/v1"
    kind       = "EC2NodeClass"
    metadata   = { name = each.key }
    spec = merge(
      can(var.node_classes[each.key].instanceProfile) ? {} : { role = local.node_role_name },
      {
        amiSelectorTerms           = [{ alias = "bottlerocket@latest" }]
        subnetSelectorTerms        = [{ tags = local.discovery_tag }]
        securityGroupSelectorTerms = [{ tags = local.discovery_tag }]
        tags                       = local.discovery_tag
      },
      var.node_classes[each.key],
      length(var.instance_tags) == 0 ? {} : { tags = merge(var.instance_tags, try(var.node_classes[each.key].tags, local.discovery_tag)) },
    )
  })

  depends_on = [capt_helm_release_safe.karpenter, capt_flux_addon.karpenter, capt_manifests.helm_chart_proxy]
}

resource "capt_manifests" "node_pool" {
  for_each = local.node_pool_names

  cluster         = local.cluster
  defer_unserved  = var.install != "helm"
  take_ownership  = var.adopt_existing
  strict_adoption = var.strict_adoption ? true : null
  wait            = false
  timeout         = var.drain_timeout
  # A NodePool owns its NodeClaims, which go only when their instances have.
  foreground_deletion = true

  yaml = yamlencode({
    apiVersion = "karpenter.sh/v1"
    kind       = "NodePool"
    metadata   = { name = each.key }
    spec = merge(var.node_pools[each.key], {
      template = merge(var.node_pools[each.key].template, {
        spec = merge({ nodeClassRef = { group = "karpenter.k8s.aws", kind = "EC2NodeClass", name = "default" } }, var.node_pools[each.key].template.spec)
      })
    })
  })

  depends_on = [capt_manifests.node_class]
}

# This has no count, since its destroy is what sets the deadline.
resource "capt_drain_deadline" "this" {
  enabled      = var.limit_drain ? null : false
  cluster      = local.cluster
  node_pools   = local.node_pool_names
  grace_period = local.grace_period

  depends_on = [capt_manifests.node_pool]
}
