# Give this a depends_on for the resources of the pools.
resource "capt_drain_deadline" "this" {
  cluster    = { eks = { name = "demo" } }
  node_pools = ["default", "gpu"]
}
