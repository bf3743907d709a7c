data "capt_helm_template" "podinfo" {
  name       = "podinfo"
  repository = "oci://ghcr.io/stefanprodan/charts"
  chart      = "podinfo"
  show_only  = ["templates/service.yaml"]
}

output "service" {
  value = data.capt_helm_template.podinfo.manifest
}
