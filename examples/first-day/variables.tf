variable "cluster_name" {
  description = "Name of the EKS cluster."
  type        = string
}

variable "region" {
  description = "Its region."
  type        = string
  default     = "ap-northeast-1"
}

variable "viewer_arns" {
  description = "IAM users who may look at the cluster."
  type        = list(string)
  default     = []
}

variable "chart" {
  description = "The first application."
  type        = object({ repository = string, name = string })
  default     = { repository = "oci://ghcr.io/stefanprodan/charts", name = "podinfo" }
}
