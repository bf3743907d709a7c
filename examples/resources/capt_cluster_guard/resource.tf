resource "capt_cluster_guard" "this" {
  cluster_arn        = "arn:aws:eks:ap-northeast-1:123456789012:cluster/demo"
  kubernetes_version = "1.35"
  key_arn            = "arn:aws:kms:ap-northeast-1:123456789012:key/1234"
  subnet_ids         = ["subnet-0a", "subnet-0c"]

  lifecycle {
    postcondition {
      condition     = length(self.refusals) == 0
      error_message = join("\n\n", self.refusals)
    }
  }
}
