provider "capt" {
  owner = "team-a"
}

resource "capt_object" "prices" {
  api_version = "v1"
  kind        = "ConfigMap"
  name        = "prices"
}
