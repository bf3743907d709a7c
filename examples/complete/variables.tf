variable "name" {
  description = "Name of the VPC and of the cluster."
  type        = string
  default     = "demo"
}

variable "region" {
  description = "AWS region."
  type        = string
  default     = "ap-northeast-1"
}

variable "dns_zone" {
  description = "A Route 53 zone of the account."
  type        = string
}

variable "karpenter_chart" {
  description = "Where Karpenter's chart is. Default: its public registry."
  type        = object({ repository = optional(string), name = optional(string) })
  default     = null
}

variable "flux_manifests" {
  description = "The output of `flux install --export`. Default: install Flux from its chart."
  type        = string
  default     = null
}
