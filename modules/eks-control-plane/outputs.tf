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
  value       = local.issuer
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

  depends_on = [module.karpenter, aws_eks_addon.further]
}

output "vpc_id" {
  description = "Id of the cluster's VPC."
  value       = var.vpc_id
}

output "cluster_security_group_id" {
  description = "Id of the group that EKS gives the control plane, Fargate pods and all nodes."
  value       = local.cluster_security_group
}

output "security_group_ids" {
  description = "Ids of security_groups by name, and of that group as cluster."
  value       = local.security_group_ids
}

output "node_groups" {
  description = "Each node group's ARN and role."
  value       = { for name, group in aws_eks_node_group.this : name => { arn = group.arn, role_arn = group.node_role_arn } }
}

output "service_account_role_arns" {
  description = "ARNs of service_account_roles by name, for the annotation eks.amazonaws.com/role-arn."
  value       = { for name, role in module.service_account_role : name => role.arn }
}

output "pod_identity_role_arns" {
  description = "ARNs of the roles of pod_identity_associations by name."
  value       = { for name, association in aws_eks_pod_identity_association.this : name => association.role_arn }
}

output "auto_mode_node_role_arn" {
  description = "ARN of the role of Auto Mode's nodes, for NodeClasses of your own. Null without it."
  value       = one(module.auto_mode_role[*].arn)
}

output "kms_key_arn" {
  description = "ARN of the key of the cluster's Secrets."
  value       = local.key_arn
}
