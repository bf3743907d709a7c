ephemeral "capt_kubeconfig" "demo" {
  cluster_name = "demo"
  auth         = { eks = { region = "ap-northeast-1" } }
}

provider "capt" {
  alias   = "demo"
  cluster = { kubeconfig = ephemeral.capt_kubeconfig.demo.kubeconfig }
}

resource "capt_manifests" "team" {
  provider = capt.demo
  yaml     = "{ apiVersion: v1, kind: Namespace, metadata: { name: team } }"
}
