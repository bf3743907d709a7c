module "workspace" {
  source = "../../../modules/workspace"

  name            = "app-dns"
  service_account = { namespace = "crossplane-system", name = "provider-terraform" }
  credentials     = { "aws-creds.ini" = { namespace = "crossplane-system", name = "aws-creds", key = "credentials" } }
  vars            = { address = "192.0.2.1" }

  configuration = <<-EOT
    terraform {
      required_providers {
        capt = { source = "capt-project/capt", version = "0.2.0" }
      }
    }

    provider "capt" {
      aws = { shared_credentials_files = ["aws-creds.ini"] }
      dns = { route53 = {} }
    }
  EOT

  # A Workspace shows no warnings, so the record is strict.
  module = { inline = <<-EOT
    variable "address" { type = string }

    resource "capt_dns_record_set" "app" {
      fqdn   = "app.example.com"
      type   = "A"
      rdata  = [var.address]
      strict = true
    }
  EOT
  }
}
