# These have the names that terraform-aws-modules/eks gives them.

locals {
  node_group_outputs = {
    for name, group in aws_eks_node_group.this : name => {
      node_group_arn                     = group.arn
      node_group_id                      = group.id
      node_group_status                  = group.status
      node_group_autoscaling_group_names = flatten(group.resources[*].autoscaling_groups[*].name)
      iam_role_arn                       = group.node_role_arn
      iam_role_name                      = regex("[^/]+$", group.node_role_arn)
      launch_template_id                 = aws_launch_template.node_group[name].id
    }
  }
}

output "cluster_arn" {
  description = "ARN of the cluster."
  value       = aws_eks_cluster.this.arn
}

output "cluster_version" {
  description = "Its Kubernetes version."
  value       = aws_eks_cluster.this.version
}

output "cluster_platform_version" {
  description = "Its platform version."
  value       = aws_eks_cluster.this.platform_version
}

output "cluster_status" {
  description = "Its status, such as ACTIVE."
  value       = aws_eks_cluster.this.status
}

output "cluster_oidc_issuer_url" {
  description = "The OIDC issuer, with https://."
  value       = aws_eks_cluster.this.identity[0].oidc[0].issuer
}

output "cluster_service_cidr" {
  description = "The range of its Services' addresses."
  value       = local.is_ipv6 ? one(aws_eks_cluster.this.kubernetes_network_config[*].service_ipv6_cidr) : one(aws_eks_cluster.this.kubernetes_network_config[*].service_ipv4_cidr)
}

output "cluster_ip_family" {
  description = "ipv4 or ipv6."
  value       = one(aws_eks_cluster.this.kubernetes_network_config[*].ip_family)
}

output "cluster_primary_security_group_id" {
  description = "The same as cluster_security_group_id."
  value       = local.cluster_security_group
}

output "node_security_group_id" {
  description = "The same again, since all nodes are in that group."
  value       = local.cluster_security_group
}

output "cluster_iam_role_arn" {
  description = "ARN of the control plane's role."
  value       = local.cluster_role_arn
}

output "cluster_iam_role_name" {
  description = "Its name."
  value       = regex("[^/]+$", local.cluster_role_arn)
}

output "cluster_iam_role_unique_id" {
  description = "Its unique id. Null for a role that you give."
  value       = one(aws_iam_role.this[*].unique_id)
}

output "node_iam_role_arn" {
  description = "The same as auto_mode_node_role_arn."
  value       = one(module.auto_mode_role[*].arn)
}

output "node_iam_role_name" {
  description = "Name of that role."
  value       = one(module.auto_mode_role[*].name)
}

output "kms_key_id" {
  description = "Id of the key of the cluster's Secrets."
  value       = regex("[^/]+$", local.key_arn)
}

output "cloudwatch_log_group_name" {
  description = "Name of the control plane's log group."
  value       = aws_cloudwatch_log_group.this.name
}

output "cloudwatch_log_group_arn" {
  description = "Its ARN."
  value       = aws_cloudwatch_log_group.this.arn
}

output "cluster_addons" {
  description = "The aws_eks_addon resources by name."
  value       = merge(aws_eks_addon.networking, aws_eks_addon.dns, aws_eks_addon.further)
}

output "access_entries" {
  description = "The aws_eks_access_entry resources by name, that of cluster_creator too."
  value       = merge({ for entry in aws_eks_access_entry.cluster_creator : "cluster_creator" => entry }, aws_eks_access_entry.this)
}

output "access_policy_associations" {
  description = "The aws_eks_access_policy_association resources of access_entries."
  value       = aws_eks_access_policy_association.this
}

output "fargate_profiles" {
  description = "Each Fargate profile's ARN and role."
  value = {
    for name, profile in module.fargate_profile : name => {
      fargate_profile_arn = profile.arn
      iam_role_arn        = profile.role_arn
      iam_role_name       = profile.role_name
    }
  }
}

output "eks_managed_node_groups" {
  description = "Each node group's ids, role, launch template and Auto Scaling groups."
  value       = local.node_group_outputs
}

output "eks_managed_node_groups_autoscaling_group_names" {
  description = "The Auto Scaling groups of all node groups."
  value       = flatten([for group in local.node_group_outputs : group.node_group_autoscaling_group_names])
}
