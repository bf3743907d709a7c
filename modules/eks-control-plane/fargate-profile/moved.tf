# From the addresses of terraform-aws-modules/eks 20.x.

moved {
  from = aws_iam_role.this[0]
  to   = aws_iam_role.this
}

moved {
  from = aws_eks_fargate_profile.this[0]
  to   = aws_eks_fargate_profile.this
}
