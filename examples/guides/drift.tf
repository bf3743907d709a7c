resource "capt_object" "limits" {
  api_version = "v1"
  kind        = "ConfigMap"
  name        = "limits"
  body        = { data = { orders = "100", log_level = "info" } }
  drift       = { ignore = [{ paths = ["/data/log_level"] }] }
}
