variable "name" {
  description = "Name of the cluster."
  type        = string
}

variable "key" {
  description = "ARN of the key."
  type        = string
}

variable "subnets" {
  description = "Private subnets."
  type        = list(string)
}

data "aws_caller_identity" "current" {}

resource "aws_iam_role" "this" {
  count              = 1
  name_prefix        = "${var.name}-cluster-"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each   = toset(["AmazonEKSClusterPolicy", "AmazonEKSVPCResourceController"])
  role       = aws_iam_role.this[0].name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "aws_iam_policy" "cluster_encryption" {
  count       = 1
  name_prefix = "${var.name}-cluster-ClusterEncryption"
  description = "An older description"
  policy      = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ec2:DescribeImages", Resource = "*" }] })
}

resource "aws_iam_role_policy_attachment" "cluster_encryption" {
  count      = 1
  role       = aws_iam_role.this[0].name
  policy_arn = aws_iam_policy.cluster_encryption[0].arn
}

resource "aws_iam_policy" "custom" {
  count       = 1
  name_prefix = "${var.name}-cluster-"
  policy      = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ec2:DescribeImages", Resource = "*" }] })
}

resource "aws_iam_role_policy_attachment" "custom" {
  count      = 1
  role       = aws_iam_role.this[0].name
  policy_arn = aws_iam_policy.custom[0].arn
}

resource "aws_cloudwatch_log_group" "this" {
  count             = 1
  name              = "/aws/eks/${var.name}/cluster"
  retention_in_days = 90
}

resource "aws_eks_cluster" "this" {
  count                     = 1
  name                      = var.name
  version                   = "1.31"
  role_arn                  = aws_iam_role.this[0].arn
  enabled_cluster_log_types = ["api", "audit", "authenticator"]
  access_config {
    authentication_mode                         = "API_AND_CONFIG_MAP"
    bootstrap_cluster_creator_admin_permissions = false
  }
  vpc_config {
    subnet_ids              = var.subnets
    endpoint_private_access = true
    public_access_cidrs     = ["0.0.0.0/0"]
  }
  encryption_config {
    resources = ["secrets"]
    provider { key_arn = var.key }
  }
}

resource "aws_ec2_tag" "cluster_primary_security_group" {
  for_each    = { Terraform = "true", "karpenter.sh/discovery" = var.name }
  resource_id = aws_eks_cluster.this[0].vpc_config[0].cluster_security_group_id
  key         = each.key
  value       = each.value
}

resource "aws_iam_openid_connect_provider" "oidc_provider" {
  count           = 1
  url             = aws_eks_cluster.this[0].identity[0].oidc[0].issuer
  client_id_list  = ["sts.amazonaws.com"]
  thumbprint_list = [sha1("a certificate")]
}

resource "aws_eks_access_entry" "this" {
  for_each      = toset(["cluster_creator"])
  cluster_name  = aws_eks_cluster.this[0].id
  principal_arn = data.aws_caller_identity.current.arn
}

resource "aws_eks_access_policy_association" "this" {
  for_each      = toset(["cluster_creator_admin"])
  cluster_name  = aws_eks_cluster.this[0].id
  principal_arn = aws_eks_access_entry.this["cluster_creator"].principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
  access_scope { type = "cluster" }
}

resource "aws_eks_addon" "this" {
  for_each     = toset(["coredns", "eks-pod-identity-agent", "kube-proxy", "vpc-cni"])
  cluster_name = aws_eks_cluster.this[0].id
  addon_name   = each.key
}

module "fargate_profile" {
  source    = "./fargate"
  for_each  = { karpenter = "karpenter", coredns = "kube-system" }
  name      = each.key
  namespace = each.value
  cluster   = aws_eks_cluster.this[0].id
  subnets   = var.subnets
}

output "cluster" { value = aws_eks_cluster.this[0] }
