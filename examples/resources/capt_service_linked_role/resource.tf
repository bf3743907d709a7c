resource "capt_service_linked_role" "spot" {
  aws_service_name = "spot.amazonaws.com"
}
