resource "capt_dns_record_set" "app" {
  fqdn   = "app.example.com"
  type   = "A"
  rdata  = ["192.0.2.1"]
  strict = true
}

# Owns one value of a set that others write to as well.
resource "capt_dns_record_set" "verification" {
  fqdn        = "example.com"
  type        = "TXT"
  rdata       = ["site-verification=abc123"]
  on_conflict = "merge"
}

output "verification" {
  description = "A Workspace shows outputs, and no warnings."
  value       = capt_dns_record_set.verification.status
}
