output "cluster_name" {
  description = "Name of the cluster."
  value       = aws_eks_cluster.this.name
}

output "cluster_endpoint" {
  description = "URL of the API server."
  value       = aws_eks_cluster.this.endpoint
}

output "cluster_certificate_authority_data" {
  description = "The API server's CA, as base64 of PEM."
  value       = aws_eks_cluster.this.certificate_authority[0].data
  sensitive   = true
}

output "oidc_provider" {
  description = "The OIDC issuer, without https://."
  value       = trimprefix(aws_eks_cluster.this.identity[0].oidc[0].issuer, "https://")
}

output "oidc_provider_arn" {
  description = "ARN of the OIDC provider."
  value       = aws_iam_openid_connect_provider.oidc_provider.arn
}

output "karpenter" {
  description = "What Karpenter's chart and EC2NodeClasses need. Null without Karpenter."
  value       = one(module.karpenter[*].karpenter)
}

output "cluster" {
  description = "The `cluster` attribute for capt resources. They are created after Karpenter and its NodePools, and destroyed before."
  value       = terraform_data.usable.input

  depends_on = [module.karpenter]
}

output "vpc_id" {
  description = "Id of the cluster's VPC."
  value       = var.vpc_id
}
