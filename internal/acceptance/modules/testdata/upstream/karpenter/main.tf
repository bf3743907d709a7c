variable "name" {
  description = "Name of the cluster."
  type        = string
}

locals {
  rules = { health_event = "HealthEvent", spot_interrupt = "SpotInterrupt", instance_rebalance = "InstanceRebalance", instance_state_change = "InstanceStateChange" }
}

resource "aws_iam_role" "controller" {
  count              = 1
  name_prefix        = "KarpenterController-"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
}

resource "aws_iam_policy" "controller" {
  count       = 1
  name_prefix = "KarpenterController-"
  description = "Karpenter controller IAM policy"
  policy      = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ec2:DescribeImages", Resource = "*" }] })
}

resource "aws_iam_role_policy_attachment" "controller" {
  count      = 1
  role       = aws_iam_role.controller[0].name
  policy_arn = aws_iam_policy.controller[0].arn
}

resource "aws_iam_role" "node" {
  count              = 1
  name               = "${var.name}-node"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
}

resource "aws_iam_role_policy_attachment" "node" {
  for_each   = toset(["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly", "AmazonEKS_CNI_Policy"])
  role       = aws_iam_role.node[0].name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "aws_eks_access_entry" "node" {
  count         = 1
  cluster_name  = var.name
  principal_arn = aws_iam_role.node[0].arn
  type          = "EC2_LINUX"
}

resource "aws_sqs_queue" "this" {
  count                     = 1
  name                      = "Karpenter-${var.name}"
  message_retention_seconds = 300
}

resource "aws_sqs_queue_policy" "this" {
  count     = 1
  queue_url = aws_sqs_queue.this[0].url
  policy    = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ec2:DescribeImages", Resource = "*" }] })
}

resource "aws_cloudwatch_event_rule" "this" {
  for_each      = local.rules
  name_prefix   = "Karpenter${each.value}-"
  event_pattern = jsonencode({ source = ["aws.ec2"] })
}

resource "aws_cloudwatch_event_target" "this" {
  for_each  = local.rules
  rule      = aws_cloudwatch_event_rule.this[each.key].name
  target_id = "KarpenterInterruptionQueueTarget"
  arn       = aws_sqs_queue.this[0].arn
}

output "role" { value = aws_iam_role.controller[0].arn }
output "queue" { value = aws_sqs_queue.this[0].name }
