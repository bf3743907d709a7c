output "arn" {
  description = "ARN of the role. What uses it comes after its policies."
  value       = aws_iam_role.this.arn

  depends_on = [aws_iam_role_policy_attachment.this, aws_iam_role_policy.this]
}

output "name" {
  description = "Name of the role."
  value       = aws_iam_role.this.name
}
