resource "capt_object" "settings" {
  api_version = "v1"
  kind        = "ConfigMap"
  name        = "settings"
  body        = { data = { currency = "EUR" } }
}
