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
  description = "The version that Karpenter runs now. Default: the module's, as in a Workspace."
  type        = string
  default     = null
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

variable "karpenter_install" {
  description = "none for the upstream template without Karpenter."
  type        = string
  default     = null
}

variable "karpenter_values" {
  description = "What the template added to the chart's values."
  type        = any
  default     = null
}

variable "karpenter_node_classes" {
  description = "The EC2NodeClass specs, if the template's was edited."
  type        = any
  default     = null
}

variable "karpenter_node_pools" {
  description = "The NodePool specs, if the template's was edited."
  type        = any
  default     = null
}

variable "tags" {
  description = "The tags that the resources have now."
  type        = map(string)
  default     = null
}

variable "strict_adoption" {
  description = "Fail on the first difference from what runs, as the Workspace will, rather than show them all."
  type        = bool
  default     = false
  nullable    = false
}
