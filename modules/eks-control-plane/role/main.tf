resource "aws_iam_role" "this" {
  name_prefix           = "${substr(var.name, 0, 37)}-"
  assume_role_policy    = jsonencode({ Version = "2012-10-17", Statement = [merge({ Effect = "Allow" }, jsondecode(var.trust))] })
  permissions_boundary  = var.permissions_boundary
  force_detach_policies = true
  tags                  = var.tags
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each = var.policy_arns

  role       = aws_iam_role.this.name
  policy_arn = each.value
}

resource "aws_iam_role_policy" "this" {
  count = length(var.policies)

  name   = "inline-${count.index}"
  role   = aws_iam_role.this.name
  policy = var.policies[count.index]
}
