resource "capt_cluster_settings" "this" {
  cluster_name        = "demo"
  deletion_protection = true
}
