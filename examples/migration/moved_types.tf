# These change type, which needs Terraform 1.8 or OpenTofu 1.10. Before those, delete this file and remove the three
# from state instead.

moved {
  from = helm_release.karpenter
  to   = module.eks.module.karpenter[0].capt_helm_release_safe.karpenter[0]
}

moved {
  from = kubectl_manifest.ec2_node_class
  to   = module.eks.module.karpenter[0].capt_manifests.node_class["default"]
}

moved {
  from = kubectl_manifest.node_pool
  to   = module.eks.module.karpenter[0].capt_manifests.node_pool["default"]
}
