variable "enable_karpenter" {
  description = "Create Karpenter's roles, queue and Fargate profile."
  type        = bool
  default     = true
  nullable    = false
}

variable "karpenter_install" {
  description = "How Karpenter is installed: helm, flux, helm_chart_proxy or none."
  type        = string
  default     = "helm"
  nullable    = false
}

variable "karpenter_namespace" {
  description = "Karpenter's namespace. Choose it before the first apply."
  type        = string
  default     = "karpenter"
  nullable    = false
}

variable "karpenter_version" {
  description = "Karpenter's version. Default: that of the karpenter module."
  type        = string
  default     = null
}

variable "karpenter_chart" {
  description = "Where the chart is. See chart of the karpenter module."
  type        = object({ repository = optional(string), name = optional(string) })
  default     = null
}

variable "karpenter_values" {
  description = "More chart values. See values of the karpenter module."
  type        = any
  default     = null
}

variable "karpenter_node_classes" {
  description = "EC2NodeClass specs by name. See node_classes of the karpenter module."
  type        = any
  default     = null
}

variable "karpenter_node_pools" {
  description = "NodePool specs by name. See node_pools of the karpenter module."
  type        = any
  default     = null
}

variable "karpenter_instance_tags" {
  description = "Tags for Karpenter's instances and their volumes. A change rolls its nodes."
  type        = map(string)
  default     = null
}

variable "karpenter_helm_chart_proxy" {
  description = "Where the HelmChartProxy goes and what it selects. See helm_chart_proxy of the karpenter module."
  type        = object({ namespace = optional(string), cluster_selector = optional(map(string)) })
  default     = null
}

variable "karpenter_flux_drift" {
  description = "With karpenter_install = \"flux\", the add-on's drift. See flux_drift of the karpenter module."
  type = object({
    mode   = optional(string)
    ignore = optional(list(object({ kind = optional(string), name = optional(string), paths = optional(list(string)) })))
  })
  default = null
}

variable "create_spot_role" {
  description = "Make sure that the account has the EC2 Spot service-linked role."
  type        = bool
  default     = true
  nullable    = false
}

variable "flux" {
  description = "With karpenter_install = \"flux\": how Flux is installed, as in the flux module. Set install = false only if Flux already runs in the cluster."
  type = object({
    install   = optional(bool, true)
    manifests = optional(string)
    chart     = optional(object({ repository = optional(string), name = optional(string), version = optional(string) }))
  })
  default  = {}
  nullable = false
}

variable "karpenter_node_role_name" {
  description = "Name of the role of Karpenter's nodes. See node_role_name of the karpenter module."
  type        = string
  default     = null
}

variable "karpenter_node_role" {
  description = "An existing role for Karpenter's nodes. No node group may have it."
  type        = object({ arn = string })
  default     = null
}

variable "drain_timeout" {
  description = "Seconds that a destroy waits for Karpenter's nodes. See drain_timeout of the karpenter module."
  type        = number
  default     = null
}
