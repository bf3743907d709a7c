locals {
  # EKS makes this one, and gives it to the control plane, Fargate pods and all nodes.
  cluster_security_group = aws_eks_cluster.this.vpc_config[0].cluster_security_group_id
  security_group_ids     = merge({ for name, group in aws_security_group.this : name => group.id }, { cluster = local.cluster_security_group })
  node_security_groups   = [for name, group in var.security_groups : aws_security_group.this[name].id if group.nodes]

  control_plane_security_groups = concat(
    var.additional_security_group_ids,
    [for name, group in var.security_groups : aws_security_group.this[name].id if group.control_plane],
  )

  peer_ids = {
    for name, rule in var.security_group_rules : name => rule.peer_security_group == null ? null : lookup(local.security_group_ids, rule.peer_security_group, rule.peer_security_group)
  }
}

# Karpenter finds security groups by the discovery tag.
resource "aws_ec2_tag" "cluster_primary_security_group" {
  for_each = { for key, value in local.tags : key => value if key != "Name" }

  resource_id = local.cluster_security_group
  key         = each.key
  value       = each.value
}

resource "aws_security_group" "this" {
  for_each = var.security_groups

  name_prefix = "${var.cluster_name}-${each.key}-"
  description = "${each.key} of cluster ${var.cluster_name}"
  vpc_id      = var.vpc_id
  tags        = merge(each.value.nodes ? local.tags : var.tags, { Name = "${var.cluster_name}-${each.key}" })
}

resource "aws_vpc_security_group_ingress_rule" "private_access" {
  for_each = var.private_access_cidrs

  security_group_id = local.cluster_security_group
  description       = "The private endpoint"
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
  cidr_ipv4         = each.key
  tags              = var.tags
}

resource "aws_vpc_security_group_ingress_rule" "this" {
  for_each = { for name, rule in var.security_group_rules : name => rule if rule.direction == "ingress" }

  security_group_id            = local.security_group_ids[each.value.security_group]
  description                  = coalesce(each.value.description, each.key)
  ip_protocol                  = each.value.protocol
  from_port                    = each.value.from_port
  to_port                      = each.value.to_port != null ? each.value.to_port : each.value.from_port
  cidr_ipv4                    = each.value.cidr
  prefix_list_id               = each.value.prefix_list_id
  referenced_security_group_id = local.peer_ids[each.key]
  tags                         = var.tags

  lifecycle {
    precondition {
      condition     = contains(keys(local.security_group_ids), each.value.security_group)
      error_message = "The security_group of rule ${each.key} must be cluster or a key of security_groups."
    }
  }
}

resource "aws_vpc_security_group_egress_rule" "this" {
  for_each = { for name, rule in var.security_group_rules : name => rule if rule.direction == "egress" }

  security_group_id            = local.security_group_ids[each.value.security_group]
  description                  = coalesce(each.value.description, each.key)
  ip_protocol                  = each.value.protocol
  from_port                    = each.value.from_port
  to_port                      = each.value.to_port != null ? each.value.to_port : each.value.from_port
  cidr_ipv4                    = each.value.cidr
  prefix_list_id               = each.value.prefix_list_id
  referenced_security_group_id = local.peer_ids[each.key]
  tags                         = var.tags

  lifecycle {
    precondition {
      condition     = contains(keys(local.security_group_ids), each.value.security_group)
      error_message = "The security_group of rule ${each.key} must be cluster or a key of security_groups."
    }
  }
}
