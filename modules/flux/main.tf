resource "capt_helm_release_safe" "this" {
  count = var.manifests == null && var.resource_set == null ? 1 : 0

  cluster          = var.cluster
  name             = "flux"
  namespace        = var.namespace
  create_namespace = true
  repository       = var.chart.repository
  chart            = var.chart.name
  version          = var.chart.version
  values           = var.values
  timeout          = var.timeout
  deletion_policy  = var.deletion_policy
}

resource "capt_manifests" "this" {
  count = var.manifests != null && var.resource_set == null ? 1 : 0

  cluster         = var.cluster
  yaml            = var.manifests
  timeout         = var.timeout
  deletion_policy = var.deletion_policy
}

resource "capt_manifests" "resource_set" {
  count = var.resource_set == null ? 0 : 1

  cluster         = var.cluster
  wait            = false
  deletion_policy = var.deletion_policy

  yaml = join("---\n", [
    yamlencode({
      apiVersion = "v1"
      kind       = "ConfigMap"
      metadata   = { name = "${var.resource_set.name}-manifests", namespace = var.resource_set.namespace }
      data       = { "flux.yaml" = var.manifests }
    }),
    yamlencode({
      apiVersion = "addons.cluster.x-k8s.io/${var.resource_set.api_version}"
      kind       = "ClusterResourceSet"
      metadata   = { name = var.resource_set.name, namespace = var.resource_set.namespace }
      spec = {
        clusterSelector = { matchLabels = var.resource_set.cluster_selector }
        strategy        = "Reconcile"
        resources       = [{ kind = "ConfigMap", name = "${var.resource_set.name}-manifests" }]
      }
    }),
  ])

  lifecycle {
    precondition {
      condition     = var.manifests != null
      error_message = "A ClusterResourceSet cannot install a chart. Set manifests to the output of `flux install --export`."
    }
  }
}
