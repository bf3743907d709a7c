# Replaces the root module of the upstream VPC template. The call must keep the name "vpc".
module "vpc" {
  source = "../../modules/vpc"

  name                 = var.name
  cluster_name         = var.cluster_name
  cidr                 = var.cidr
  availability_zones   = var.availability_zones
  nat_gateway_per_zone = var.nat_gateway_per_zone
  tags                 = var.tags

}
