output "karpenter" {
  description = "What Karpenter's chart and EC2NodeClasses need. A HelmChartProxy reads it from the Workspace, whose root must output it under this name."
  value = {
    service_account = { annotations = { "eks.amazonaws.com/role-arn" = aws_iam_role.controller.arn } }
    ec2_node_class  = { role = local.node_role_name }
    discovery_tag   = { key = "karpenter.sh/discovery", value = var.cluster_name }
    queue_name      = aws_sqs_queue.this.name
  }
}

output "values_template" {
  description = "The valuesTemplate of the HelmChartProxy, for one that is kept elsewhere."
  value       = local.values_template
}

output "drain" {
  description = "The arguments of a capt_drain_deadline, for a caller that sets limit_drain = false and has its own."
  value       = { node_pools = local.node_pool_names, grace_period = local.grace_period }

  depends_on = [capt_manifests.node_pool]
}
