terraform {
  required_version = ">= 1.5.5"

  required_providers {
    capt = {
      source  = "capt-project/capt"
      version = ">= 0.2.0"
    }
  }
}
