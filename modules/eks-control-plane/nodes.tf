locals {
  ec2_trust = jsonencode({ Action = "sts:AssumeRole", Principal = { Service = "ec2.${data.aws_partition.current.dns_suffix}" } })
}

module "node_group_role" {
  source   = "./role"
  for_each = { for name, group in var.node_groups : name => group if group.role == null }

  name  = "${var.cluster_name}-${each.key}"
  trust = local.ec2_trust
  policy_arns = merge(
    { for name in local.node_policies : name => "${local.aws_policy}/${name}" },
    local.node_policy_arns,
  )
  permissions_boundary = var.permissions_boundary
  tags                 = var.tags
}

resource "aws_launch_template" "node_group" {
  for_each = var.node_groups

  name_prefix            = substr("${var.cluster_name}-${each.key}-", 0, 99)
  vpc_security_group_ids = concat([local.cluster_security_group], local.node_security_groups)
  tags                   = var.tags

  block_device_mappings {
    # Bottlerocket keeps containers on its second volume.
    device_name = startswith(each.value.ami_type, "BOTTLEROCKET") ? "/dev/xvdb" : "/dev/xvda"

    ebs {
      volume_size           = each.value.disk_size
      volume_type           = "gp3"
      encrypted             = true
      delete_on_termination = true
    }
  }

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = coalesce(each.value.metadata_hop_limit, 1)
  }

  dynamic "tag_specifications" {
    for_each = ["instance", "volume"]

    content {
      resource_type = tag_specifications.value
      tags          = merge(var.tags, { Name = "${var.cluster_name}-${each.key}" })
    }
  }

  lifecycle {
    # A group that began with 2 keeps it: a change would roll its nodes, and cut off pods that use their role.
    ignore_changes = [metadata_options[0].http_put_response_hop_limit]

    postcondition {
      condition     = each.value.metadata_hop_limit == null || each.value.metadata_hop_limit == self.metadata_options[0].http_put_response_hop_limit
      error_message = "node_groups.${each.key}.metadata_hop_limit counts only at creation, and the group has another. Add a group under another name, and then remove this one."
    }
  }
}

resource "aws_eks_node_group" "this" {
  for_each = var.node_groups

  cluster_name    = aws_eks_cluster.this.id
  node_group_name = each.key
  node_role_arn   = each.value.role == null ? module.node_group_role[each.key].arn : each.value.role.arn
  subnet_ids      = coalesce(each.value.subnet_ids, var.private_subnets)
  version         = local.kubernetes_version
  release_version = each.value.use_latest_ami_release_version ? nonsensitive(data.aws_ssm_parameter.release_version[each.key].value) : each.value.release_version
  ami_type        = each.value.ami_type
  instance_types  = each.value.instance_types
  capacity_type   = each.value.capacity_type
  labels          = each.value.labels
  tags            = var.tags

  force_update_version = each.value.force_update_version

  launch_template {
    id      = aws_launch_template.node_group[each.key].id
    version = aws_launch_template.node_group[each.key].latest_version
  }

  scaling_config {
    min_size     = each.value.min_size
    max_size     = each.value.max_size
    desired_size = coalesce(each.value.desired_size, each.value.min_size)
  }

  dynamic "taint" {
    for_each = each.value.taints

    content {
      key    = taint.value.key
      value  = taint.value.value
      effect = taint.value.effect
    }
  }

  dynamic "update_config" {
    for_each = each.value.update_config[*]

    content {
      max_unavailable            = update_config.value.max_unavailable
      max_unavailable_percentage = update_config.value.max_unavailable_percentage
    }
  }

  dynamic "timeouts" {
    for_each = each.value.timeouts[*]

    content {
      create = timeouts.value.create
      update = timeouts.value.update
      delete = timeouts.value.delete
    }
  }

  lifecycle {
    # An autoscaler sets it.
    ignore_changes = [scaling_config[0].desired_size]

    precondition {
      condition     = !startswith(each.value.ami_type, "AL2_") || tonumber(split(".", local.kubernetes_version)[1]) < 33
      error_message = "node_groups.${each.key}.ami_type is Amazon Linux 2, which has no AMI from Kubernetes 1.33 on. Use AL2023 or Bottlerocket; in a running cluster, add such a group and remove this one before you upgrade."
    }

    precondition {
      condition     = each.value.release_version == null || !startswith(each.value.ami_type, "AL2") ? true : startswith(each.value.release_version, "${local.kubernetes_version}.")
      error_message = "node_groups.${each.key}.release_version is not of Kubernetes ${local.kubernetes_version}. Change both in one edit, or remove it."
    }

    postcondition {
      condition     = self.scaling_config[0].desired_size >= each.value.min_size && self.scaling_config[0].desired_size <= each.value.max_size
      error_message = "Node group ${each.key} has ${self.scaling_config[0].desired_size} nodes, so EKS would refuse this min_size or max_size. Scale it first: aws eks update-nodegroup-config --cluster-name ${var.cluster_name} --nodegroup-name ${each.key} --scaling-config desiredSize=N"
    }
  }

  depends_on = [aws_eks_addon.networking, aws_vpc_security_group_ingress_rule.this, aws_vpc_security_group_egress_rule.this]
}

module "auto_mode_role" {
  source = "./role"
  count  = var.auto_mode == null ? 0 : 1

  name  = "${var.cluster_name}-auto"
  trust = local.ec2_trust
  policy_arns = merge(
    { for name in ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"] : name => "${local.aws_policy}/${name}" },
    var.node_policy_arns,
  )
  permissions_boundary = var.permissions_boundary
  tags                 = var.tags
}
