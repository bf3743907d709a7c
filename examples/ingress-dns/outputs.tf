output "status" {
  description = "Whether each record was written. A Workspace shows outputs, and no warnings."
  value       = { for type, set in capt_dns_record_set.this : type => set.status }
}
