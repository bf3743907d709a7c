resource "aws_kms_key" "this" {
  count               = 1
  enable_key_rotation = true
}

output "arn" { value = aws_kms_key.this[0].arn }
