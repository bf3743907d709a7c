# Replaces the root module of the upstream control-plane template. The call must keep the name "eks".
module "eks" {
  source = "../../modules/eks-control-plane"

  region             = var.region
  cluster_name       = var.cluster_name
  kubernetes_version = var.kubernetes_version
  vpc_id             = var.vpc_id
  private_subnets    = var.private_subnets
  karpenter_version  = var.karpenter_version
  karpenter_chart    = var.karpenter_chart

  adopt_existing      = true
  prevent_replacement = true
}

moved {
  from = module.kms.aws_kms_key.this[0]
  to   = module.eks.aws_kms_key.this
}

moved {
  from = module.karpenter
  to   = module.eks.module.karpenter[0]
}
