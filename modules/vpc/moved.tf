# From the addresses of terraform-aws-modules/vpc 5.x.

moved {
  from = aws_vpc.this[0]
  to   = aws_vpc.this
}

moved {
  from = aws_internet_gateway.this[0]
  to   = aws_internet_gateway.this
}

moved {
  from = aws_route_table.public[0]
  to   = aws_route_table.public
}

moved {
  from = aws_route.public_internet_gateway[0]
  to   = aws_route.public_internet_gateway
}

moved {
  from = aws_default_security_group.this[0]
  to   = aws_default_security_group.this
}

moved {
  from = aws_default_route_table.default[0]
  to   = aws_default_route_table.default
}

moved {
  from = aws_default_network_acl.this[0]
  to   = aws_default_network_acl.this
}

# These have gained a count.

moved {
  from = aws_eip.nat
  to   = aws_eip.nat[0]
}

moved {
  from = aws_nat_gateway.this
  to   = aws_nat_gateway.this[0]
}

moved {
  from = aws_route_table.private
  to   = aws_route_table.private[0]
}

moved {
  from = aws_route.private_nat_gateway
  to   = aws_route.private_nat_gateway[0]
}
