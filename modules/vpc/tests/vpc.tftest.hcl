mock_provider "aws" {
  mock_data "aws_availability_zones" {
    defaults = { names = ["zone-a", "zone-b", "zone-c", "zone-d"] }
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
    name = "$${vpc_name}"
    cidr = "10.0.0.0/24"
  }

  expect_failures = [var.name, var.cidr]
}
