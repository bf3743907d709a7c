output "vpc_id" {
  description = "Id of the VPC."
  value       = aws_vpc.this.id
}

output "private_subnets" {
  description = "Ids of the private subnets. What uses them is created after, and destroyed before, their way out."
  value       = aws_subnet.private[*].id

  depends_on = [aws_route.private_nat_gateway, aws_route_table_association.private, aws_vpc_endpoint.gateway, aws_vpc_endpoint.interface]
}

output "public_subnets" {
  description = "Ids of the public subnets."
  value       = aws_subnet.public[*].id
}

output "nat_public_ips" {
  description = "The addresses from which the private subnets reach the internet."
  value       = aws_eip.nat[*].public_ip
}

output "vpc_config" {
  description = "An HCL var file with vpc_id and private_subnets, for the control plane's Workspace."
  sensitive   = true
  value       = <<-EOT
    vpc_id = "${aws_vpc.this.id}"
    private_subnets = ${jsonencode(aws_subnet.private[*].id)}
  EOT
}
