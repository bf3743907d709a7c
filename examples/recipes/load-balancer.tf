resource "capt_object" "front" {
  api_version = "v1"
  kind        = "Service"
  name        = "front"
  body        = { spec = { type = "LoadBalancer", selector = { app = "shop" }, ports = [{ port = 443 }] } }
  wait_for    = [{ path = ".status.loadBalancer.ingress[0].hostname" }]
  exports     = { host = ".status.loadBalancer.ingress[0].hostname" }
}

resource "capt_dns_record_set" "front" {
  fqdn  = "shop.example.com"
  type  = "CNAME"
  rdata = [capt_object.front.exported.host]
}
