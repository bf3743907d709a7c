# From the addresses of the karpenter module of terraform-aws-modules/eks 20.x.

moved {
  from = aws_iam_role.controller[0]
  to   = aws_iam_role.controller
}

moved {
  from = aws_iam_policy.controller[0]
  to   = aws_iam_policy.controller
}

moved {
  from = aws_iam_role_policy_attachment.controller[0]
  to   = aws_iam_role_policy_attachment.controller
}

moved {
  from = aws_eks_access_entry.node[0]
  to   = aws_eks_access_entry.node
}

moved {
  from = aws_sqs_queue.this[0]
  to   = aws_sqs_queue.this
}

moved {
  from = aws_sqs_queue_policy.this[0]
  to   = aws_sqs_queue_policy.this
}

# These have gained a count.

moved {
  from = aws_iam_role.node
  to   = aws_iam_role.node[0]
}

# From an earlier version of this module.
moved {
  from = capt_drain_deadline.this[0]
  to   = capt_drain_deadline.this
}
