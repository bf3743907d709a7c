locals {
  creates_node_role = var.node_role == null
  node_role_arn     = local.creates_node_role ? aws_iam_role.node[0].arn : var.node_role.arn
  node_role_name    = local.creates_node_role ? aws_iam_role.node[0].name : regex("[^/]+$", var.node_role.arn)

  node_policies = concat(["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly"], var.attach_cni_policy ? ["AmazonEKS_CNI_Policy"] : [])
  node_policy_arns = merge(
    { for name in local.node_policies : name => "arn:${local.partition}:iam::aws:policy/${name}" },
    var.node_policy_arns,
  )
}

resource "aws_iam_role" "node" {
  count = local.creates_node_role ? 1 : 0

  name                  = coalesce(var.node_role_name, local.default_node_role)
  permissions_boundary  = var.permissions_boundary
  force_detach_policies = true
  tags                  = var.tags

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "EKSNodeAssumeRole"
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "ec2.${data.aws_partition.current.dns_suffix}" }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "node" {
  for_each = { for name, arn in local.node_policy_arns : name => arn if local.creates_node_role }

  role       = local.node_role_name
  policy_arn = each.value
}

resource "aws_eks_access_entry" "node" {
  cluster_name  = var.cluster_name
  principal_arn = local.node_role_arn
  type          = "EC2_LINUX"
  tags          = var.tags

  # The controller's role exists only once the cluster does.
  depends_on = [aws_iam_role.controller]
}
