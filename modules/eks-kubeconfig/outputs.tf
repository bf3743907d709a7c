output "kubeconfig" {
  description = "The kubeconfig."
  value       = capt_kubeconfig.this.kubeconfig
  sensitive   = true
}

output "expires_at" {
  description = "When its token ends."
  value       = capt_kubeconfig.this.expires_at
}
