resource "capt_object" "settings" {
  api_version = "v1"
  kind        = "ConfigMap"
  name        = "shop"
  body        = { data = { CURRENCY = "EUR" } }
}

resource "capt_object" "shop" {
  api_version = "apps/v1"
  kind        = "Deployment"
  name        = "shop"

  body = { spec = {
    selector = { matchLabels = { app = "shop" } }
    template = {
      metadata = { labels = { app = "shop" }, annotations = { settings = sha256(jsonencode(capt_object.settings.body)) } }
      spec     = { containers = [{ name = "shop", image = "example.com/shop:1.4.0", envFrom = [{ configMapRef = { name = capt_object.settings.name } }] }] }
    }
  } }
}
