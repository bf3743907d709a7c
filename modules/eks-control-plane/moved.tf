# From the addresses of terraform-aws-modules/eks 20.x. What lay outside that module is moved by the root.

moved {
  from = aws_eks_cluster.this[0]
  to   = aws_eks_cluster.this
}

moved {
  from = aws_cloudwatch_log_group.this[0]
  to   = aws_cloudwatch_log_group.this
}

moved {
  from = aws_iam_openid_connect_provider.oidc_provider[0]
  to   = aws_iam_openid_connect_provider.oidc_provider
}

moved {
  from = aws_eks_access_entry.this["cluster_creator"]
  to   = aws_eks_access_entry.cluster_creator
}

moved {
  from = aws_eks_access_policy_association.this["cluster_creator_admin"]
  to   = aws_eks_access_policy_association.cluster_creator
}

moved {
  from = aws_eks_addon.this
  to   = aws_eks_addon.further
}

moved {
  from = aws_eks_addon.further["coredns"]
  to   = aws_eks_addon.dns["coredns"]
}

moved {
  from = aws_eks_addon.further["eks-pod-identity-agent"]
  to   = aws_eks_addon.networking["eks-pod-identity-agent"]
}

moved {
  from = aws_eks_addon.further["kube-proxy"]
  to   = aws_eks_addon.networking["kube-proxy"]
}

moved {
  from = aws_eks_addon.further["vpc-cni"]
  to   = aws_eks_addon.networking["vpc-cni"]
}

# These have gained a count.

moved {
  from = aws_kms_key.this
  to   = aws_kms_key.this[0]
}

moved {
  from = aws_iam_role.this
  to   = aws_iam_role.this[0]
}

moved {
  from = aws_iam_policy.cluster_encryption
  to   = aws_iam_policy.cluster_encryption[0]
}

moved {
  from = aws_iam_role_policy_attachment.cluster_encryption
  to   = aws_iam_role_policy_attachment.cluster_encryption[0]
}

moved {
  from = aws_eks_access_entry.cluster_creator
  to   = aws_eks_access_entry.cluster_creator[0]
}

moved {
  from = aws_eks_access_policy_association.cluster_creator
  to   = aws_eks_access_policy_association.cluster_creator[0]
}
