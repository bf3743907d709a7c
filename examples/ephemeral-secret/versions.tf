terraform {
  required_version = ">= 1.11"

  required_providers {
    capt = {
      source  = "capt-project/capt"
      version = ">= 0.2.0"
    }
  }
}
