locals {
  cluster = { eks = { name = "demo", region = "ap-northeast-1" } }
}

module "flux" {
  source = "../../../modules/flux"

  cluster = local.cluster
}

resource "capt_flux_addon" "podinfo" {
  cluster   = local.cluster
  name      = "podinfo"
  namespace = module.flux.namespace
  chart     = { repository = "oci://ghcr.io/stefanprodan/charts", name = "podinfo", version = "6.x" }
}
