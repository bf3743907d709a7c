# A rehearsal is read by a person, so it shows contents too.
provider "capt" {
  plan_diff = "full"
}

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

  karpenter_install      = var.karpenter_install
  karpenter_values       = var.karpenter_values
  karpenter_node_classes = var.karpenter_node_classes
  karpenter_node_pools   = var.karpenter_node_pools
  tags                   = var.tags

  strict_adoption = var.strict_adoption
  adopt_existing  = true
}

moved {
  from = module.kms.aws_kms_key.this[0]
  to   = module.eks.aws_kms_key.this
}

moved {
  from = module.karpenter
  to   = module.eks.module.karpenter[0]
}

# The upstream template without Karpenter has this role, and the load balancer controller with it. This fails the plan that would destroy them.
resource "aws_iam_role" "aws_load_balancer_controller" {
  count              = 0
  assume_role_policy = "{}"

  lifecycle {
    prevent_destroy = true
  }
}
