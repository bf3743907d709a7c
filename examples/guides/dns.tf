resource "capt_dns_record_set" "shop" {
  fqdn  = "shop.example.com"
  type  = "A"
  rdata = ["192.0.2.10"]
}
