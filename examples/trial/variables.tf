variable "region" {
  description = "Region in which the trial builds."
  type        = string
}

variable "name" {
  description = "Name of the cluster and of its VPC."
  type        = string
  default     = "capt-trial"
}

variable "kubernetes_version" {
  description = "The version of this step of the trial."
  type        = string
}
