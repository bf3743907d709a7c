ephemeral "capt_object" "login" {
  api_version = "v1"
  kind        = "Secret"
  namespace   = "ci"
  name        = "registry"
}

provider "capt" {
  alias      = "charts"
  registries = [{ url = "oci://ghcr.io", username = "ci", password = ephemeral.capt_object.login.secret_data.token }]
}

resource "capt_helm_release_safe" "shop" {
  provider = capt.charts
  name     = "shop"
  chart    = "oci://ghcr.io/example/charts/shop"
}
