resource "capt_kubeconfig" "this" {
  cluster_name   = var.cluster_name
  endpoint       = var.cluster_endpoint == "" ? null : var.cluster_endpoint
  ca_certificate = var.cluster_certificate_authority_data == "" ? null : var.cluster_certificate_authority_data
  auth           = { eks = { region = var.region, role_arn = var.role_arn } }
  renew_before   = var.renew_before
  secret         = var.secret
}
