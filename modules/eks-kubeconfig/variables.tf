variable "cluster_name" {
  description = "Name of the EKS cluster."
  type        = string

  validation {
    condition     = can(regex("^[0-9A-Za-z][0-9A-Za-z_-]{0,99}$", var.cluster_name))
    error_message = "cluster_name must be 1 to 100 letters, digits, hyphens and underscores, and start with a letter or digit."
  }
}

variable "region" {
  description = "Region of the cluster."
  type        = string

  validation {
    condition     = can(regex("^[a-z]{2,4}(-[a-z]+)+-[0-9]+$", var.region))
    error_message = "region must be an AWS region such as ap-northeast-1. A leftover placeholder means that the CAPTControlPlane sets no region."
  }
}

variable "cluster_endpoint" {
  description = "URL of the API server. Default: looked up in EKS."
  type        = string
  default     = ""
  nullable    = false
}

variable "cluster_certificate_authority_data" {
  description = "The API server's CA, as PEM or base64 of PEM. Default: looked up in EKS."
  type        = string
  default     = ""
  nullable    = false
}

variable "role_arn" {
  description = "Role to sign the token as. Default: the provider's identity."
  type        = string
  default     = null
}

variable "renew_before" {
  description = "Renew the token this long before its 14 minutes end. Keep it above the poll interval. Default: two thirds of its life."
  type        = string
  default     = null
}

variable "secret" {
  description = "Write Cluster API's Secret to the provider's cluster. Leave this unset under CAPT, which writes that Secret itself."
  type        = object({ namespace = string, name = optional(string), labels = optional(map(string)) })
  default     = null
}
