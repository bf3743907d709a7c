provider "capt" {
  cluster = { kubeconfig_path = var.kubeconfig_path }
  dns     = { rfc2136 = { server = var.server, key_name = var.key_name, key_secret = var.key_secret } }
}

# A destroy reads this too, perhaps after the Service has gone. While it is missing, the name has no records.
data "capt_ingress_endpoint" "this" {
  kind      = "Service"
  namespace = var.service.namespace
  name      = var.service.name
  optional  = true
}

resource "capt_dns_record_set" "this" {
  for_each = { A = "ipv4", AAAA = "ipv6" }

  fqdn  = var.fqdn
  type  = each.key
  rdata = data.capt_ingress_endpoint.this[each.value]
}
