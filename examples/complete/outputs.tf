output "kubeconfig" {
  description = "A kubeconfig for the cluster. Each apply renews it when it is due."
  value       = capt_kubeconfig.this.kubeconfig
  sensitive   = true
}

output "karpenter" {
  description = "Karpenter's role, queue and discovery tag."
  value       = module.eks.karpenter
}
