data "aws_partition" "current" {}

locals {
  partition = data.aws_partition.current.partition
  cluster   = try(coalesce(var.cluster), { eks = { name = var.cluster_name, region = var.region } })

  # Where a name would pass AWS's limit, a hash keeps it apart from its neighbours'.
  short_name        = "${substr(var.cluster_name, 0, 50)}-${substr(sha1(var.cluster_name), 0, 8)}"
  default_node_role = "${length(var.cluster_name) <= 59 ? var.cluster_name : local.short_name}-node"
  queue_name        = "Karpenter-${length(var.cluster_name) <= 70 ? var.cluster_name : local.short_name}"

  # The oldest Karpenter for each minor version of Kubernetes. A newer Kubernetes needs one newer than any known here.
  oldest_by_kubernetes = { 31 = "1.0.5", 32 = "1.2.0", 33 = "1.5.0", 34 = "1.6.0", 35 = "1.9.0", 36 = "1.13.0" }
  kubernetes_minor     = tonumber(split(".", var.kubernetes_version)[1])
  oldest_karpenter     = lookup(local.oldest_by_kubernetes, local.kubernetes_minor, local.kubernetes_minor < 31 ? "1.0.0" : "1.15.0")

  sortable = {
    for name, version in { chosen = var.karpenter_version, oldest = local.oldest_karpenter } :
    name => tonumber(format("%d%04d%04d", split(".", version)...))
  }
}

resource "capt_service_linked_role" "spot" {
  count = var.create_spot_role ? 1 : 0

  aws_service_name = "spot.amazonaws.com"
}

