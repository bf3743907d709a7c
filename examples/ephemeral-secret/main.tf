variable "password" {
  description = "The database's password."
  type        = string
  ephemeral   = true
}

resource "capt_object" "login" {
  api_version             = "v1"
  kind                    = "Secret"
  name                    = "login"
  secret_data_wo          = { password = var.password }
  secret_data_wo_revision = 1
}
