# A cluster that passes the usual security review by inputs alone. Its endpoint is private, so run this from inside the VPC.

provider "aws" {
  region = var.region
}

provider "capt" {
  aws = { region = var.region }
}

data "aws_caller_identity" "current" {}

data "aws_partition" "current" {}

locals {
  iam = "arn:${data.aws_partition.current.partition}:iam"
}

resource "aws_kms_key" "logs" {
  description         = "Logs of ${var.name}"
  enable_key_rotation = true

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = "kms:*", Resource = "*", Principal = { AWS = "${local.iam}::${data.aws_caller_identity.current.account_id}:root" } },
      {
        Effect    = "Allow"
        Action    = ["kms:Encrypt", "kms:Decrypt", "kms:ReEncrypt*", "kms:GenerateDataKey*", "kms:DescribeKey"]
        Resource  = "*"
        Principal = { Service = "logs.${var.region}.amazonaws.com" }
      },
    ]
  })
}

module "vpc" {
  source = "../../modules/vpc"

  name         = var.name
  cluster_name = var.name
  flow_logs    = { kms_key_arn = aws_kms_key.logs.arn }
}

module "eks" {
  source = "../../modules/eks-control-plane"

  region           = var.region
  cluster_name     = var.name
  vpc_id           = module.vpc.vpc_id
  private_subnets  = module.vpc.private_subnets
  enable_fargate   = false
  enable_karpenter = false
  node_groups      = { system = {} }

  endpoint_public_access = false
  private_access_cidrs   = ["10.0.0.0/16"]

  authentication_mode                      = "API"
  enable_cluster_creator_admin_permissions = false
  access_entries = {
    platform = { principal_arn = var.admin_role_arn, policies = { AmazonEKSClusterAdminPolicy = [] } }
  }

  log_types                       = ["api", "audit", "authenticator", "controllerManager", "scheduler"]
  cloudwatch_log_group_kms_key_id = aws_kms_key.logs.arn

  node_iam_role_attach_cni_policy = false
  addons                          = { vpc-cni = { service_account_role = "cni" } }
  service_account_roles = {
    cni = { service_account = "aws-node", policy_arns = { cni = "${local.iam}::aws:policy/AmazonEKS_CNI_Policy" } }
  }
}
