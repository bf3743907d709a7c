resource "capt_manifests" "shop" {
  files = ["${path.module}/shop.yaml"]
}
