module "vpc" {
  source = "../../../modules/vpc"

  name         = "demo-vpc"
  cluster_name = "demo"
}
