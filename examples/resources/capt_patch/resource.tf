resource "capt_patch" "gp2" {
  yaml = yamlencode({
    apiVersion = "storage.k8s.io/v1"
    kind       = "StorageClass"
    metadata   = { name = "gp2", annotations = { "storageclass.kubernetes.io/is-default-class" = "false" } }
  })
}
