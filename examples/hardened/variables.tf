variable "name" {
  description = "Name of the cluster and its VPC."
  type        = string
}

variable "region" {
  description = "Their region."
  type        = string
  default     = "ap-northeast-1"
}

variable "admin_role_arn" {
  description = "The role that administers the cluster, and runs Terraform against it."
  type        = string
}
