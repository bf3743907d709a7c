resource "terraform_data" "database" {}

resource "capt_replacement_guard" "this" {
  watch = { "the database" = terraform_data.database.id }
}
