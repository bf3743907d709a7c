resource "capt_helm_release_safe" "podinfo" {
  cluster          = { eks = { name = "demo", region = "ap-northeast-1" } }
  name             = "podinfo"
  namespace        = "podinfo"
  create_namespace = true
  repository       = "oci://ghcr.io/stefanprodan/charts"
  chart            = "podinfo"
  version          = "6.9.2"

  values_object = { ui = { message = "hello" } }

  # An autoscaler sets the replicas.
  drift = { ignore = [{ kind = "Deployment", paths = ["/spec/replicas"] }] }
}
