locals {
  nat_gateways = var.nat_gateway_per_zone ? length(local.zones) : 1
}

resource "aws_eip" "nat" {
  count = local.nat_gateways

  domain = "vpc"
  tags   = merge(var.tags, { Name = "${var.name}-${local.zones[count.index]}" })

  depends_on = [aws_internet_gateway.this, aws_subnet.private, aws_subnet.public]
}

resource "aws_nat_gateway" "this" {
  count = local.nat_gateways

  allocation_id = aws_eip.nat[count.index].id
  subnet_id     = aws_subnet.public[count.index].id
  tags          = merge(var.tags, { Name = "${var.name}-${local.zones[count.index]}" })

  depends_on = [aws_route.public_internet_gateway, aws_route_table_association.public]
}

resource "aws_route_table" "private" {
  count = local.nat_gateways

  vpc_id = aws_vpc.this.id
  tags   = merge(var.tags, { Name = var.nat_gateway_per_zone ? "${var.name}-private-${local.zones[count.index]}" : "${var.name}-private" })
}

resource "aws_route" "private_nat_gateway" {
  count = local.nat_gateways

  route_table_id         = aws_route_table.private[count.index].id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.this[count.index].id
}

resource "aws_route_table_association" "private" {
  count = length(local.zones)

  subnet_id      = aws_subnet.private[count.index].id
  route_table_id = element(aws_route_table.private[*].id, count.index)

  # A subnet that runs pods moves to a new table only once that has a way out.
  depends_on = [aws_route.private_nat_gateway, aws_route.private_ipv6_egress]
}
