variable "region" {
  description = "Region of the cluster. It must be that of the aws provider."
  type        = string

  validation {
    condition     = can(regex("^[a-z]{2,4}(-[a-z]+)+-[0-9]+$", var.region))
    error_message = "region must be an AWS region such as ap-northeast-1. A leftover placeholder means that the CAPTControlPlane sets no region."
  }
}

variable "cluster_name" {
  description = "Name of the EKS cluster."
  type        = string

  validation {
    condition     = can(regex("^[0-9A-Za-z][0-9A-Za-z_-]{0,99}$", var.cluster_name))
    error_message = "cluster_name must be 1 to 100 letters, digits, hyphens and underscores, and start with a letter or digit."
  }
}

variable "kubernetes_version" {
  description = "Kubernetes version, as 1.35 or v1.35.0. EKS upgrades one minor version at a time."
  type        = string
  default     = "1.35"
  nullable    = false

  validation {
    condition     = can(regex("^v?1\\.[0-9]+(\\.[0-9]+)?$", var.kubernetes_version))
    error_message = "kubernetes_version must look like 1.35 or v1.35.0."
  }
}

variable "vpc_id" {
  description = "Id of the VPC that holds private_subnets."
  type        = string

  validation {
    condition     = startswith(var.vpc_id, "vpc-")
    error_message = "vpc_id must be the id of a VPC, such as vpc-0123456789abcdef0."
  }
}

variable "private_subnets" {
  description = "Ids of private subnets, in at least two zones."
  type        = list(string)

  validation {
    condition     = length(var.private_subnets) >= 2
    error_message = "private_subnets must have at least two subnets, as EKS demands."
  }
}

variable "endpoint_public_access" {
  description = "Whether the API server is reachable from the internet."
  type        = bool
  default     = true
  nullable    = false
}

variable "endpoint_private_access" {
  description = "Whether the API server is reachable from inside the VPC."
  type        = bool
  default     = true
  nullable    = false
}

variable "public_access_cidrs" {
  description = "Address ranges that may reach the public endpoint."
  type        = list(string)
  default     = ["0.0.0.0/0"]
  nullable    = false

  validation {
    condition     = length(var.public_access_cidrs) > 0 && alltrue([for range in var.public_access_cidrs : can(cidrhost(range, 0))])
    error_message = "public_access_cidrs must have at least one range, each such as 203.0.113.0/24."
  }
}

variable "access_entries" {
  description = "Principals with access to the cluster, besides the one that created it. policies maps the name of an EKS access policy to its namespaces, or to [] for the whole cluster."
  type = map(object({
    principal_arn     = string
    type              = optional(string, "STANDARD")
    kubernetes_groups = optional(list(string))
    policies          = optional(map(list(string)), {})
  }))
  default  = {}
  nullable = false

  validation {
    condition     = !contains(keys(var.access_entries), "cluster_creator") && alltrue([for entry in var.access_entries : startswith(entry.principal_arn, "arn:")])
    error_message = "access_entries needs the ARN of a role or user in each principal_arn, and the key cluster_creator is taken."
  }
}

variable "addons" {
  description = "Versions and configuration (JSON) for coredns, eks-pod-identity-agent, kube-proxy and vpc-cni, and any further EKS add-ons. Without a version, an add-on follows the default for kubernetes_version."
  type = map(object({
    version                  = optional(string)
    configuration_values     = optional(string)
    service_account_role_arn = optional(string)
  }))
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for addon in var.addons : addon.version == null ? true : can(regex("^v[0-9]+\\.[0-9]+\\.[0-9]+-", addon.version))])
    error_message = "addons must give each version in EKS's form, such as v1.11.4-eksbuild.2."
  }
}

variable "fargate_profiles" {
  description = "Fargate profiles by name. They add to coredns, karpenter and flux, or replace one of the same name. Any change replaces a profile and restarts its pods."
  type = map(object({
    selectors = list(object({ namespace = string, labels = optional(map(string), {}) }))
  }))
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for profile in var.fargate_profiles : length(profile.selectors) >= 1 && length(profile.selectors) <= 5])
    error_message = "fargate_profiles must give each profile one to five selectors."
  }
}

variable "log_retention_days" {
  description = "Days to keep the control plane's logs."
  type        = number
  default     = 90
  nullable    = false
}

variable "prevent_replacement" {
  description = "Fail any plan that would replace the cluster or its key. A destroy still works."
  type        = bool
  default     = false
  nullable    = false
}

variable "adopt_existing" {
  description = "For a cluster that the upstream template built: keep its extra IAM policy, and adopt its Karpenter release, EC2NodeClass and NodePool. Leave it set afterwards."
  type        = bool
  default     = false
  nullable    = false
}

variable "tags" {
  description = "Tags for every AWS resource."
  type        = map(string)
  default     = { Terraform = "true" }
  nullable    = false
}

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
