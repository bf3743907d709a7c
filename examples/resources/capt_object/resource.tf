resource "capt_object" "team" {
  api_version = "v1"
  kind        = "Namespace"
  name        = "team"
  labels      = { tier = "web" }
}

resource "capt_object" "front" {
  api_version = "v1"
  kind        = "Service"
  name        = "front"
  namespace   = capt_object.team.name
  body        = { spec = { type = "LoadBalancer", selector = { app = "front" }, ports = [{ port = 443 }] } }
  wait_for    = [{ path = ".status.loadBalancer.ingress[0].hostname" }]
  exports     = { host = ".status.loadBalancer.ingress[0].hostname" }
}
