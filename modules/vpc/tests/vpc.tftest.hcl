mock_provider "capt" {}

mock_provider "aws" {
  mock_data "aws_subnets" {
    defaults = { ids = [] }
  }

  mock_data "aws_availability_zones" {
    defaults = { names = ["zone-a", "zone-b", "zone-c", "zone-d"], id = "us-east-1" }
  }
}

variables {
  name         = "demo-vpc"
  cluster_name = "demo"
}

run "has_the_layout_of_existing_vpcs" {
  command = plan

  assert {
    condition     = aws_subnet.private[*].cidr_block == ["10.0.0.0/20", "10.0.16.0/20", "10.0.32.0/20"]
    error_message = "The private ranges have changed."
  }

  assert {
    condition     = aws_subnet.public[*].cidr_block == ["10.0.48.0/24", "10.0.49.0/24", "10.0.50.0/24"]
    error_message = "The public ranges have changed."
  }

  assert {
    condition     = aws_subnet.private[2].availability_zone == "zone-c" && aws_subnet.private[2].tags["karpenter.sh/discovery"] == "demo"
    error_message = "A private subnet lacks its zone or its discovery tag."
  }
}

run "refuses_bad_input" {
  command = plan

  variables {
    name      = "$${vpc_name}"
    cidr      = "10.0.0.0/24"
    endpoints = ["com.amazonaws.us-east-1.s3"]
  }

  expect_failures = [var.name, var.cidr, var.endpoints]
}

run "keeps_a_refused_zone_that_it_has" {
  command = plan

  override_data {
    target = data.aws_availability_zones.available
    values = { names = ["a", "b", "c", "d"], zone_ids = ["use1-az1", "use1-az3", "use1-az2", "use1-az4"] }
  }

  override_data {
    target = data.aws_subnets.in_refused_zone
    values = { ids = ["subnet-1"] }
  }

  assert {
    condition     = aws_subnet.private[*].availability_zone == ["a", "b", "c"]
    error_message = "An existing subnet would be replaced."
  }
}

run "skips_a_zone_that_eks_refuses" {
  override_data {
    target = data.aws_availability_zones.available
    values = { names = ["a", "b", "c", "d"], zone_ids = ["use1-az1", "use1-az3", "use1-az2", "use1-az4"] }
  }

  assert {
    condition     = aws_subnet.private[*].availability_zone == ["a", "c", "d"]
    error_message = "The zones are not the first three that EKS accepts."
  }
}

run "keeps_its_zones_and_gains_gateways_and_endpoints" {
  command = plan

  variables {
    nat_gateway_per_zone = true
    endpoints            = ["s3", "ecr.api"]
  }

  assert {
    condition     = aws_subnet.private[*].availability_zone == ["a", "c", "d"] && length(aws_nat_gateway.this) == 3
    error_message = "The zones follow the region's list, or lack their gateways."
  }

  assert {
    condition     = keys(aws_vpc_endpoint.gateway) == ["s3"] && aws_vpc_endpoint.interface["ecr.api"].service_name == "com.amazonaws.us-east-1.ecr.api"
    error_message = "An endpoint is of the wrong kind."
  }
}
