output "arn" {
  description = "ARN of the profile."
  value       = aws_eks_fargate_profile.this.arn
}

output "role_arn" {
  description = "ARN of its pods' execution role."
  value       = aws_iam_role.this.arn
}

output "role_name" {
  description = "Name of that role."
  value       = aws_iam_role.this.name
}
