module "kubeconfig" {
  source = "../../../modules/eks-kubeconfig"

  cluster_name = "demo"
  region       = "ap-northeast-1"
  secret       = { namespace = "default" }
}
