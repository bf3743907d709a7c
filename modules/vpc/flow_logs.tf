locals {
  flow_logs_in_cloudwatch = [for logs in var.flow_logs[*] : logs if logs.bucket == null]
}

resource "aws_flow_log" "this" {
  count = length(var.flow_logs[*])

  vpc_id               = aws_vpc.this.id
  traffic_type         = var.flow_logs.traffic_type
  log_destination_type = var.flow_logs.bucket == null ? "cloud-watch-logs" : "s3"
  log_destination      = var.flow_logs.bucket == null ? aws_cloudwatch_log_group.flow_logs[0].arn : var.flow_logs.bucket.arn
  iam_role_arn         = one(aws_iam_role.flow_logs[*].arn)
  tags                 = merge(var.tags, { Name = var.name })

  depends_on = [aws_iam_role_policy.flow_logs]
}

resource "aws_cloudwatch_log_group" "flow_logs" {
  count = length(local.flow_logs_in_cloudwatch)

  # A name by the VPC's id, unlike one by var.name, never changes and so never loses the logs.
  name              = "/aws/vpc-flow-log/${aws_vpc.this.id}"
  retention_in_days = var.flow_logs.retention_days
  kms_key_id        = var.flow_logs.kms_key_arn
  tags              = var.tags
}

resource "aws_iam_role" "flow_logs" {
  count = length(local.flow_logs_in_cloudwatch)

  name_prefix = "vpc-flow-logs-"
  tags        = var.tags

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "vpc-flow-logs.amazonaws.com" }
      Condition = { StringEquals = { "aws:SourceAccount" = aws_vpc.this.owner_id } }
    }]
  })
}

resource "aws_iam_role_policy" "flow_logs" {
  count = length(local.flow_logs_in_cloudwatch)

  name = "write-flow-logs"
  role = aws_iam_role.flow_logs[0].name

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = ["logs:CreateLogStream", "logs:PutLogEvents", "logs:DescribeLogGroups", "logs:DescribeLogStreams"]
      Resource = "${aws_cloudwatch_log_group.flow_logs[0].arn}:*"
    }]
  })
}
