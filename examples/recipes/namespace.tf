resource "capt_object" "podinfo" {
  api_version = "v1"
  kind        = "Namespace"
  name        = "podinfo"
}

resource "capt_helm_release_safe" "podinfo" {
  name       = "podinfo"
  namespace  = capt_object.podinfo.name
  repository = "oci://ghcr.io/stefanprodan/charts"
  chart      = "podinfo"
}
