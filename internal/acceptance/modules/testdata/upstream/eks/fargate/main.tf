variable "name" {
  description = "Name of the profile."
  type        = string
}

variable "cluster" {
  description = "Name of the cluster."
  type        = string
}

variable "namespace" {
  description = "Namespace to select."
  type        = string
}

variable "subnets" {
  description = "Private subnets."
  type        = list(string)
}

resource "aws_iam_role" "this" {
  count              = 1
  name_prefix        = "${var.name}-"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each   = toset(["AmazonEKSFargatePodExecutionRolePolicy", "AmazonEKS_CNI_Policy"])
  role       = aws_iam_role.this[0].name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "aws_eks_fargate_profile" "this" {
  count                  = 1
  cluster_name           = var.cluster
  fargate_profile_name   = var.name
  pod_execution_role_arn = aws_iam_role.this[0].arn
  subnet_ids             = var.subnets
  tags                   = { Terraform = "true", "karpenter.sh/discovery" = var.cluster }
  selector { namespace = var.namespace }
}
