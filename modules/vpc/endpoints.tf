locals {
  gateway_endpoints   = setintersection(var.endpoints, ["dynamodb", "s3"])
  interface_endpoints = setsubtract(var.endpoints, local.gateway_endpoints)
  service_prefix      = "com.amazonaws.${data.aws_availability_zones.available.id}"
}

resource "aws_vpc_endpoint" "gateway" {
  for_each = local.gateway_endpoints

  vpc_id          = aws_vpc.this.id
  service_name    = "${local.service_prefix}.${each.key}"
  route_table_ids = aws_route_table.private[*].id
  tags            = merge(var.tags, { Name = "${var.name}-${each.key}" })
}

resource "aws_security_group" "endpoints" {
  count = min(1, length(local.interface_endpoints))

  name_prefix = "endpoints-"
  description = "HTTPS from the VPC to its endpoints"
  vpc_id      = aws_vpc.this.id
  tags        = merge(var.tags, { Name = "${var.name}-endpoints" })

  ingress {
    protocol    = "tcp"
    from_port   = 443
    to_port     = 443
    cidr_blocks = [var.cidr]
  }
}

resource "aws_vpc_endpoint" "interface" {
  for_each = local.interface_endpoints

  vpc_id              = aws_vpc.this.id
  service_name        = "${local.service_prefix}.${each.key}"
  vpc_endpoint_type   = "Interface"
  private_dns_enabled = true
  subnet_ids          = aws_subnet.private[*].id
  security_group_ids  = aws_security_group.endpoints[*].id
  tags                = merge(var.tags, { Name = "${var.name}-${each.key}" })
}
