provider "capt" {
  cluster = { kubeconfig_path = "~/.kube/config", context = "management" }
  aws     = { region = "ap-northeast-1" }
  dns     = { route53 = {} }
}
