data "capt_ingress_endpoint" "web" {
  kind      = "Ingress"
  namespace = "web"
  name      = "web"
}

resource "capt_dns_record_set" "web" {
  fqdn   = "www.example.com"
  type   = "CNAME"
  rdata  = data.capt_ingress_endpoint.web.hostnames
  strict = true
}
