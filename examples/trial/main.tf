# run.sh takes this through its whole life.

provider "aws" {
  region = var.region
}

module "vpc" {
  source = "../../modules/vpc"

  name         = var.name
  cluster_name = var.name
}

module "eks" {
  source = "../../modules/eks-control-plane"

  region             = var.region
  cluster_name       = var.name
  kubernetes_version = var.kubernetes_version
  vpc_id             = module.vpc.vpc_id
  private_subnets    = module.vpc.private_subnets
  node_groups        = { small = { instance_types = ["t3.medium"] } }
}
