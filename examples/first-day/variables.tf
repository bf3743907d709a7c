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
  description = "IAM users who may look at the cluster. They become the only users in aws-auth, which a cluster with access entries alone lacks: there, give them an entry with the group viewers."
  type        = list(string)
  default     = []
}

variable "chart" {
  description = "The first application."
  type        = object({ repository = string, name = string })
  default     = { repository = "oci://ghcr.io/stefanprodan/charts", name = "podinfo" }
}

variable "coredns_memory_limit" {
  description = "GOMEMLIMIT for CoreDNS, such as 150MiB. A cluster with Auto Mode alone has no such Deployment."
  type        = string
  default     = null
}
