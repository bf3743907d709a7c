resource "capt_dns_records" "hosts" {
  records = {
    for number in range(1, 255) : "host${number}" => { fqdn = "host${number}.example.com", type = "A", rdata = ["192.0.2.${number}"], ttl = 60 }
  }
}
