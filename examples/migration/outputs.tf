output "cluster_name" {
  description = "As in the upstream template."
  value       = module.eks.cluster_name
}

output "cluster_endpoint" {
  description = "As in the upstream template."
  value       = module.eks.cluster_endpoint
}

output "cluster_certificate_authority_data" {
  description = "As in the upstream template."
  value       = module.eks.cluster_certificate_authority_data
  sensitive   = true
}

output "oidc_provider" {
  description = "As in the upstream template."
  value       = module.eks.oidc_provider
}

output "oidc_provider_arn" {
  description = "As in the upstream template."
  value       = module.eks.oidc_provider_arn
}

output "karpenter" {
  description = "As in the upstream template."
  value       = module.eks.karpenter
}
