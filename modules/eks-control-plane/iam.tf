resource "aws_iam_role" "this" {
  # A new role is a new cluster, so this prefix must never change.
  name_prefix           = substr("${var.cluster_name}-cluster-", 0, 38)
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
  for_each = toset(["AmazonEKSClusterPolicy", "AmazonEKSVPCResourceController"])

  role       = aws_iam_role.this.name
  policy_arn = "arn:${local.partition}:iam::aws:policy/${each.key}"
}

resource "aws_iam_policy" "cluster_encryption" {
  name_prefix = substr("${var.cluster_name}-cluster-ClusterEncryption", 0, 102)
  description = "Lets EKS encrypt the cluster's Secrets"
  tags        = local.tags

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = ["kms:Encrypt", "kms:Decrypt", "kms:ListGrants", "kms:DescribeKey"]
      Resource = aws_kms_key.this.arn
    }]
  })

  lifecycle {
    # A policy's description cannot change, so an adopted one would be replaced for it.
    ignore_changes = [description]
  }
}

resource "aws_iam_role_policy_attachment" "cluster_encryption" {
  role       = aws_iam_role.this.name
  policy_arn = aws_iam_policy.cluster_encryption.arn
}

# terraform-aws-modules/eks 20.31.4 and later attach a policy for Auto Mode. A new cluster has no use for it.
resource "aws_iam_policy" "custom" {
  count = var.adopt_existing ? 1 : 0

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

  role       = aws_iam_role.this.name
  policy_arn = aws_iam_policy.custom[0].arn
}
