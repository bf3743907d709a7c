data "capt_object" "web" {
  api_version = "v1"
  kind        = "Service"
  namespace   = "shop"
  name        = "web"
  wait_for    = [{ path = ".status.loadBalancer.ingress[0].hostname" }]
}

output "hostname" {
  value = data.capt_object.web.object.status.loadBalancer.ingress[0].hostname
}
