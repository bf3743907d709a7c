resource "capt_compute_guard" "this" {
  cluster_arn       = "arn:aws:eks:ap-northeast-1:123456789012:cluster/demo"
  system_namespaces = ["kube-system"]

  fargate_profiles = {
    coredns = {
      arn        = "arn:aws:eks:ap-northeast-1:123456789012:fargateprofile/demo/coredns/1234"
      subnet_ids = ["subnet-0a", "subnet-0c"]
      selectors  = [{ namespace = "kube-system" }]
    }
  }

  lifecycle {
    postcondition {
      condition     = length(self.refusals) == 0
      error_message = join("\n\n", self.refusals)
    }
  }
}
