data "aws_availability_zones" "available" {
  filter {
    name   = "opt-in-status"
    values = ["opt-in-not-required"]
  }
}

locals {
  available = data.aws_availability_zones.available.names
  refused_by_eks = [
    for index, id in data.aws_availability_zones.available.zone_ids : local.available[index] if contains(["use1-az3", "usw1-az2", "cac1-az3"], id)
  ]
  usable = [for zone in local.available : zone if !contains(local.refused_by_eks, zone) || try(length(data.aws_subnets.in_refused_zone[zone].ids) > 0, false)]
  zones  = coalesce(var.availability_zones, terraform_data.first_zones.input)
}

# A VPC that has a subnet there already keeps it.
data "aws_subnets" "in_refused_zone" {
  for_each = toset(var.availability_zones == null ? local.refused_by_eks : [])

  tags = { Name = "${var.name}-private-${each.key}" }
}

# A region may gain or lose a zone, and another list would replace subnets unattended.
resource "terraform_data" "first_zones" {
  input = coalesce(var.availability_zones, slice(local.usable, 0, min(3, length(local.usable))))

  lifecycle {
    ignore_changes = [input]
  }
}
