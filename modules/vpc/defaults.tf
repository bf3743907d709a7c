# AWS makes these three with every VPC. Managing them tags them, and empties the security group.

resource "aws_default_security_group" "this" {
  vpc_id = aws_vpc.this.id
  tags   = merge(var.tags, { Name = "${var.name}-default" })
}

resource "aws_default_route_table" "default" {
  default_route_table_id = aws_vpc.this.default_route_table_id
  tags                   = merge(var.tags, { Name = "${var.name}-default" })
}

locals {
  allow_all = {
    100 = { ipv4 = "0.0.0.0/0", ipv6 = null }
    101 = { ipv4 = null, ipv6 = "::/0" }
  }
}

resource "aws_default_network_acl" "this" {
  default_network_acl_id = aws_vpc.this.default_network_acl_id
  tags                   = merge(var.tags, { Name = "${var.name}-default" })

  dynamic "ingress" {
    for_each = local.allow_all

    content {
      rule_no         = ingress.key
      action          = "allow"
      protocol        = "-1"
      from_port       = 0
      to_port         = 0
      cidr_block      = ingress.value.ipv4
      ipv6_cidr_block = ingress.value.ipv6
    }
  }

  dynamic "egress" {
    for_each = local.allow_all

    content {
      rule_no         = egress.key
      action          = "allow"
      protocol        = "-1"
      from_port       = 0
      to_port         = 0
      cidr_block      = egress.value.ipv4
      ipv6_cidr_block = egress.value.ipv6
    }
  }

  lifecycle {
    # AWS attaches every subnet that has no other list, and they cannot be detached.
    ignore_changes = [subnet_ids]
  }
}
