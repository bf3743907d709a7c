module "eks" {
  source = "../../../modules/eks-control-plane"

  region             = "ap-northeast-1"
  cluster_name       = "demo"
  kubernetes_version = "1.35"
  vpc_id             = "vpc-0123456789abcdef0"
  private_subnets    = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]

  access_entries = {
    developers = {
      principal_arn = "arn:aws:iam::123456789012:role/developers"
      policies      = { AmazonEKSViewPolicy = [], AmazonEKSEditPolicy = ["staging"] }
    }
  }
}
