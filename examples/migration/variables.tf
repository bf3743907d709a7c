variable "region" {
  description = "Region of the cluster."
  type        = string
}

variable "cluster_name" {
  description = "Name of the cluster."
  type        = string
}

variable "kubernetes_version" {
  description = "The version that the cluster runs now."
  type        = string
}

variable "karpenter_version" {
  description = "The version that Karpenter runs now."
  type        = string
  default     = "1.0.8"
}

variable "karpenter_chart" {
  description = "Where Karpenter's chart is. Default: its public registry."
  type        = object({ repository = optional(string), name = optional(string) })
  default     = null
}

variable "vpc_id" {
  description = "Id of the VPC."
  type        = string
}

variable "private_subnets" {
  description = "Ids of the private subnets."
  type        = list(string)
}
