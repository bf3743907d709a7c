resource "capt_object" "migrate" {
  api_version = "batch/v1"
  kind        = "Job"
  name        = "migrate-1.4.0"
  wait_for    = [{ condition = "Complete" }]

  body = { spec = { template = { spec = {
    restartPolicy = "Never"
    containers    = [{ name = "migrate", image = "example.com/shop:1.4.0", args = ["migrate"] }]
  } } } }
}
