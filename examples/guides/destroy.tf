resource "capt_object" "orders" {
  api_version     = "v1"
  kind            = "Namespace"
  name            = "orders"
  deletion_policy = "protect"
}
