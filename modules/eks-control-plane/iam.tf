locals {
  aws_policy           = "arn:${local.partition}:iam::aws:policy"
  creates_cluster_role = var.cluster_role == null
  cluster_role_arn     = local.creates_cluster_role ? aws_iam_role.this[0].arn : var.cluster_role.arn

  cluster_policies = concat(
    ["AmazonEKSClusterPolicy", "AmazonEKSVPCResourceController"],
    var.auto_mode == null ? [] : formatlist("AmazonEKS%sPolicy", ["BlockStorage", "Compute", "LoadBalancing", "Networking"]),
  )

  ipv6_policy_arns = { for policy in aws_iam_policy.cni_ipv6 : "cni_ipv6" => policy.arn }
  node_policy_arns = merge(var.node_iam_role_attach_cni_policy ? local.ipv6_policy_arns : {}, var.node_policy_arns)
  node_policies    = concat(["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly"], var.node_iam_role_attach_cni_policy ? ["AmazonEKS_CNI_Policy"] : [])

  cni_has_own_role = anytrue(concat(
    [for name, addon in var.addons : addon.service_account_role != null || addon.service_account_role_arn != null if name == "vpc-cni"],
    [for association in var.pod_identity_associations : association.service_account == "aws-node"],
  ))

  encryption_policy_description = "Lets EKS encrypt the cluster's Secrets"
}

resource "aws_iam_role" "this" {
  count = local.creates_cluster_role ? 1 : 0

  # A new role is a new cluster, so this prefix must never change.
  name_prefix           = substr("${var.cluster_name}-cluster-", 0, 38)
  permissions_boundary  = var.permissions_boundary
  force_detach_policies = true
  tags                  = local.tags

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "EKSClusterAssumeRole"
      Effect    = "Allow"
      Action    = ["sts:AssumeRole", "sts:TagSession"]
      Principal = { Service = "eks.amazonaws.com" }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each = toset(local.creates_cluster_role ? local.cluster_policies : [])

  role       = aws_iam_role.this[0].name
  policy_arn = "${local.aws_policy}/${each.key}"
}

resource "aws_iam_policy" "cluster_encryption" {
  count = length(aws_iam_role.this)

  name_prefix = substr("${var.cluster_name}-cluster-ClusterEncryption", 0, 102)
  description = local.encryption_policy_description
  tags        = local.tags

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = ["kms:Encrypt", "kms:Decrypt", "kms:ListGrants", "kms:DescribeKey"]
      Resource = local.key_arn
    }]
  })

  lifecycle {
    # A policy's description cannot change, so an adopted one would be replaced for it.
    ignore_changes = [description]
  }
}

resource "aws_iam_role_policy_attachment" "cluster_encryption" {
  count = length(aws_iam_role.this)

  role       = aws_iam_role.this[0].name
  policy_arn = aws_iam_policy.cluster_encryption[0].arn
}

# terraform-aws-modules/eks 20.31.4 and later attach a policy for Auto Mode. A new cluster has no use for it.
resource "aws_iam_policy" "custom" {
  count = var.adopt_existing && local.creates_cluster_role ? 1 : 0

  name_prefix = substr("${var.cluster_name}-cluster-", 0, 102)
  tags        = local.tags

  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "eks:DescribeCluster", Resource = "${local.eks_arn}:cluster/${var.cluster_name}" }]
  })

  lifecycle {
    # An adopted policy keeps its statements. Those above only fill one that did not exist.
    ignore_changes = [policy]
  }
}

resource "aws_iam_role_policy_attachment" "custom" {
  count = length(aws_iam_policy.custom)

  role       = aws_iam_role.this[0].name
  policy_arn = aws_iam_policy.custom[0].arn
}

# AmazonEKS_CNI_Policy is for IPv4 alone.
resource "aws_iam_policy" "cni_ipv6" {
  count = local.is_ipv6 ? 1 : 0

  name_prefix = substr("${var.cluster_name}-cni-ipv6-", 0, 102)
  description = "Lets the VPC CNI give pods IPv6 addresses"
  tags        = var.tags

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect   = "Allow"
        Action   = concat(["ec2:AssignIpv6Addresses"], formatlist("ec2:Describe%s", ["Instances", "InstanceTypes", "NetworkInterfaces", "Subnets", "Tags"]))
        Resource = "*"
      },
      { Effect = "Allow", Action = "ec2:CreateTags", Resource = "arn:${local.partition}:ec2:*:*:network-interface/*" },
    ]
  })
}
