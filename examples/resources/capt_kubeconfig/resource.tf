resource "capt_kubeconfig" "demo" {
  cluster_name = "demo"
  auth         = { eks = { region = "ap-northeast-1" } }
  secret       = { namespace = "default" }
}

# A token that outlives EKS's 15 minutes.
resource "capt_kubeconfig" "deployer" {
  cluster_name = "demo"
  auth = {
    service_account = {
      name      = "deployer"
      namespace = "ci"
      cluster   = { eks = { name = "demo", region = "ap-northeast-1" } }
    }
  }
}
