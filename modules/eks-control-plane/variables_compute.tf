variable "addons" {
  description = "Versions and configuration (JSON) for coredns, eks-pod-identity-agent, kube-proxy and vpc-cni, and any further EKS add-ons. Without a version, an add-on follows the default for kubernetes_version. service_account_role is a key of service_account_roles."
  type = map(object({
    version                  = optional(string)
    configuration_values     = optional(string)
    service_account_role_arn = optional(string)
    service_account_role     = optional(string)
  }))
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for addon in var.addons : addon.version == null ? true : can(regex("^v[0-9]+\\.[0-9]+\\.[0-9]+-", addon.version))])
    error_message = "addons must give each version in EKS's form, such as v1.11.4-eksbuild.2."
  }
}

variable "fargate_profiles" {
  description = "Fargate profiles by name. They add to coredns, karpenter and flux, or replace one of the same name. subnet_ids defaults to private_subnets. A profile cannot change, so an edit needs another that takes its pods meanwhile."
  type = map(object({
    selectors  = list(object({ namespace = string, labels = optional(map(string), {}) }))
    subnet_ids = optional(list(string))
  }))
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for profile in var.fargate_profiles : length(profile.selectors) >= 1 && length(profile.selectors) <= 5])
    error_message = "fargate_profiles must give each profile one to five selectors."
  }
}

variable "enable_fargate" {
  description = "Run kube-system, Karpenter and its Flux on Fargate. Without it they need node_groups or auto_mode."
  type        = bool
  default     = true
  nullable    = false
}

variable "node_groups" {
  description = "Managed node groups by name. desired_size and metadata_hop_limit (default 1, so that pods cannot take the node's role) count only at creation. For other instance_types, ami_type, capacity_type, subnet_ids or role, add a new group. use_latest_ami_release_version rolls the nodes whenever AWS has a new AMI, and force_update_version does not wait for PodDisruptionBudgets."
  type = map(object({
    instance_types  = optional(list(string), ["m6i.large"])
    ami_type        = optional(string, "AL2023_x86_64_STANDARD")
    release_version = optional(string)
    capacity_type   = optional(string, "ON_DEMAND")
    min_size        = optional(number, 1)
    max_size        = optional(number, 3)
    desired_size    = optional(number)
    disk_size       = optional(number, 20)
    subnet_ids      = optional(list(string))
    labels          = optional(map(string), {})
    taints          = optional(list(object({ key = string, value = optional(string), effect = string })), [])
    role            = optional(object({ arn = string }))

    use_latest_ami_release_version = optional(bool, false)
    force_update_version           = optional(bool)
    metadata_hop_limit             = optional(number)
    update_config                  = optional(object({ max_unavailable = optional(number), max_unavailable_percentage = optional(number) }))
    timeouts                       = optional(object({ create = optional(string), update = optional(string), delete = optional(string) }))
  }))
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for name in keys(var.node_groups) : can(regex("^[0-9A-Za-z][0-9A-Za-z_-]{0,62}$", name))])
    error_message = "node_groups needs names of 1 to 63 letters, digits, hyphens and underscores."
  }

  validation {
    condition     = alltrue([for group in var.node_groups : group.min_size >= 0 && group.max_size >= 1 && group.min_size <= coalesce(group.desired_size, group.min_size) && coalesce(group.desired_size, group.min_size) <= group.max_size])
    error_message = "node_groups must have min_size <= desired_size <= max_size, and a max_size of at least 1."
  }

  validation {
    condition     = alltrue([for group in var.node_groups : contains(["ON_DEMAND", "SPOT"], group.capacity_type) && can(regex("^(AL2|BOTTLEROCKET)", group.ami_type))])
    error_message = "node_groups must have the capacity_type ON_DEMAND or SPOT, and an ami_type of Amazon Linux or Bottlerocket."
  }

  validation {
    condition     = alltrue(flatten([for group in var.node_groups : [for taint in group.taints : contains(["NO_SCHEDULE", "NO_EXECUTE", "PREFER_NO_SCHEDULE"], taint.effect)]]))
    error_message = "node_groups must give each taint the effect NO_SCHEDULE, NO_EXECUTE or PREFER_NO_SCHEDULE."
  }

  validation {
    condition     = alltrue([for group in var.node_groups : !group.use_latest_ami_release_version || group.release_version == null])
    error_message = "node_groups may give a group release_version or use_latest_ami_release_version, not both."
  }

  validation {
    condition     = alltrue([for group in var.node_groups : group.update_config == null ? true : length(compact(values(group.update_config))) == 1])
    error_message = "node_groups must give an update_config exactly one of max_unavailable and max_unavailable_percentage."
  }

  validation {
    condition     = alltrue([for group in var.node_groups : contains(range(1, 65), coalesce(group.metadata_hop_limit, 1))])
    error_message = "node_groups must have a metadata_hop_limit from 1 to 64."
  }
}

variable "restart_fargate_pods" {
  description = "At the end of an upgrade, roll the Deployments and StatefulSets on Fargate, so that they get the new kubelet."
  type        = bool
  default     = true
  nullable    = false
}

variable "auto_mode" {
  description = "Switches EKS Auto Mode on, with these of its built-in pools. Beside Karpenter choose system alone, or none: general-purpose would take Karpenter's pods. For a cluster with nothing else, also set enable_karpenter and enable_fargate to false."
  type        = object({ node_pools = optional(set(string), ["general-purpose", "system"]) })
  default     = null

  validation {
    condition     = var.auto_mode == null ? true : length(setsubtract(var.auto_mode.node_pools, ["general-purpose", "system"])) == 0
    error_message = "auto_mode.node_pools may have only general-purpose and system."
  }
}
