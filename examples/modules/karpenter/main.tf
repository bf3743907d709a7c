module "karpenter" {
  source = "../../../modules/karpenter"

  region             = "ap-northeast-1"
  cluster_name       = "demo"
  cluster_endpoint   = "https://demo.eks.example.com"
  kubernetes_version = "1.35"
  oidc_provider_arn  = "arn:aws:iam::123456789012:oidc-provider/oidc.eks.ap-northeast-1.amazonaws.com/id/EXAMPLE"

  node_pools = {
    spot = {
      template = { spec = { requirements = [{ key = "karpenter.sh/capacity-type", operator = "In", values = ["spot"] }] } }
      limits   = { cpu = 200 }
    }
  }
}
