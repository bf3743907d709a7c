resource "capt_fargate_restart" "this" {
  cluster            = { eks = { name = "demo", region = "ap-northeast-1" } }
  kubernetes_version = "1.35"
  selectors          = [{ namespace = "kube-system" }]
}
