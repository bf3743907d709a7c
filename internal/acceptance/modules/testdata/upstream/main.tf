# Writes state with the addresses and the lasting names of the upstream templates. What can change in place,
# such as policies and tags, is filler.

variable "cluster_name" {
  description = "Name of the cluster."
  type        = string
}

variable "karpenter_chart" {
  description = "Where Karpenter's chart is."
  type        = object({ repository = string })
}

module "vpc" {
  source = "./vpc"
  name   = var.cluster_name
}

module "kms" {
  source = "./kms"
}

module "eks" {
  source  = "./eks"
  name    = var.cluster_name
  key     = module.kms.arn
  subnets = module.vpc.private_subnets
}

module "karpenter" {
  source = "./karpenter"
  name   = module.eks.cluster.id
}

resource "helm_release" "karpenter" {
  name             = "karpenter"
  namespace        = "karpenter"
  create_namespace = true
  repository       = var.karpenter_chart.repository
  chart            = "karpenter"
  version          = "1.0.8"

  values = [yamlencode({
    dnsPolicy         = "Default"
    priorityClassName = "system-cluster-critical"
    serviceAccount    = { annotations = { "eks.amazonaws.com/role-arn" = module.karpenter.role } }
    webhook           = { enabled = false }
    settings = {
      clusterName       = var.cluster_name
      clusterEndpoint   = module.eks.cluster.endpoint
      interruptionQueue = module.karpenter.queue
      featureGates      = { spotToSpotConsolidation = true }
    }
  })]
}

# Of the template without Karpenter.
resource "aws_iam_role" "aws_load_balancer_controller" {
  name               = "${var.cluster_name}-balancer"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Principal = { Service = "eks.amazonaws.com" }, Action = "sts:AssumeRole" }] })
}

output "network" { value = module.vpc }
