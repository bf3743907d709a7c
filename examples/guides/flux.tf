resource "capt_flux_addon" "podinfo" {
  name      = "podinfo"
  chart     = { repository = "oci://ghcr.io/stefanprodan/charts", name = "podinfo", version = "6.x" }
  values    = ["replicaCount: $${replicas}"]
  variables = { replicas = 2 }
}
