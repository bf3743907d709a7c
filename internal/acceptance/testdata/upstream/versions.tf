terraform {
  required_version = ">= 1.5.5"

  required_providers {
    helm = {
      source  = "hashicorp/helm"
      version = "~> 2.5"
    }
  }
}
