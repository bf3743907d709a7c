# The usual first day of an EKS cluster, with this provider alone.
provider "capt" {
  cluster = { eks = { name = var.cluster_name, region = var.region } }
}

# This replaces all of mapUsers, and leaves the nodes' roles in mapRoles. Prefer access entries where the cluster has them.
resource "capt_patch" "aws_auth" {
  count = length(var.viewer_arns) > 0 ? 1 : 0

  yaml = yamlencode({
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "aws-auth", namespace = "kube-system" }
    data       = { mapUsers = yamlencode([for arn in var.viewer_arns : { userarn = arn, username = basename(arn), groups = ["viewers"] }]) }
  })
}

moved {
  from = capt_patch.aws_auth
  to   = capt_patch.aws_auth[0]
}

moved {
  from = capt_patch.coredns
  to   = capt_patch.coredns[0]
}

resource "capt_patch" "gp2" {
  yaml = yamlencode({
    apiVersion = "storage.k8s.io/v1"
    kind       = "StorageClass"
    metadata   = { name = "gp2", annotations = { "storageclass.kubernetes.io/is-default-class" = "false" } }
  })
}

resource "capt_patch" "coredns" {
  count = var.coredns_memory_limit == null ? 0 : 1

  yaml = yamlencode({
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "coredns", namespace = "kube-system" }
    spec       = { template = { spec = { containers = [{ name = "coredns", env = [{ name = "GOMEMLIMIT", value = var.coredns_memory_limit }] }] } } }
  })
  wait_for = [{ condition = "Available" }]
}

resource "capt_manifests" "platform" {
  files              = ["${path.module}/platform/*.yaml"]
  recreate_immutable = true

  depends_on = [capt_patch.gp2]
}

resource "capt_manifests" "team" {
  kustomization = "${path.module}/team"
}

resource "capt_helm_release_safe" "app" {
  name       = "app"
  namespace  = "shop"
  repository = var.chart.repository
  chart      = var.chart.name
  wait_for   = [{ kind = "Deployment", condition = "Available" }]

  depends_on = [capt_manifests.team]
}

data "capt_objects" "services" {
  api_version = "v1"
  kind        = "Service"
  namespace   = capt_helm_release_safe.app.metadata.namespace
  optional    = true

  depends_on = [capt_helm_release_safe.app]
}
