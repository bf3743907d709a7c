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

variable "private_access_cidrs" {
  description = "Address ranges that may reach the private endpoint, such as that of a runner in the VPC. Nodes and pods always may."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for range in var.private_access_cidrs : can(cidrnetmask(range))])
    error_message = "private_access_cidrs must have IPv4 ranges, each such as 10.0.0.0/16."
  }
}

variable "control_plane_subnets" {
  description = "Subnets for the control plane's interfaces. Default: private_subnets."
  type        = list(string)
  default     = null

  validation {
    condition     = var.control_plane_subnets == null ? true : length(var.control_plane_subnets) >= 2
    error_message = "control_plane_subnets must have at least two subnets, as EKS demands."
  }
}

variable "ip_family" {
  description = "ipv4, or ipv6 for pods and Services. That needs subnets with IPv6 ranges, as enable_ipv6 of the vpc module gives. Choose it before the first apply."
  type        = string
  default     = "ipv4"
  nullable    = false

  validation {
    condition     = contains(["ipv4", "ipv6"], var.ip_family)
    error_message = "ip_family must be ipv4 or ipv6."
  }
}

variable "service_cidr" {
  description = "Address range of Services. Another one replaces the cluster."
  type        = string
  default     = null

  validation {
    condition     = var.service_cidr == null ? true : can(cidrnetmask(var.service_cidr)) && can(regex("/(1[2-9]|2[0-4])$", var.service_cidr))
    error_message = "service_cidr must be an IPv4 range from /12 to /24, such as 172.20.0.0/16."
  }
}

variable "additional_security_group_ids" {
  description = "Existing security groups for the control plane's interfaces."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for id in var.additional_security_group_ids : startswith(id, "sg-")])
    error_message = "additional_security_group_ids must have ids such as sg-0123456789abcdef0."
  }
}

variable "security_groups" {
  description = "Security groups to create, by name, and who has them besides the cluster's own. nodes means node groups and Karpenter's nodes, which a change replaces."
  type        = map(object({ control_plane = optional(bool, true), nodes = optional(bool, false) }))
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for name in keys(var.security_groups) : name != "cluster" && can(regex("^[0-9A-Za-z_-]{1,63}$", name))])
    error_message = "security_groups needs names of letters, digits, hyphens and underscores, and the name cluster is taken."
  }
}

variable "security_group_rules" {
  description = "Rules by name. security_group is cluster or a key of security_groups, and peer_security_group may also be an id. to_port defaults to from_port."
  type = map(object({
    security_group      = optional(string, "cluster")
    direction           = optional(string, "ingress")
    protocol            = optional(string, "tcp")
    from_port           = optional(number)
    to_port             = optional(number)
    cidr                = optional(string)
    prefix_list_id      = optional(string)
    peer_security_group = optional(string)
    description         = optional(string)
  }))
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for rule in var.security_group_rules : contains(["ingress", "egress"], rule.direction) && (rule.protocol == "-1") == (rule.from_port == null)])
    error_message = "security_group_rules must give each rule the direction ingress or egress, and a from_port unless its protocol is -1."
  }

  validation {
    condition     = alltrue([for rule in var.security_group_rules : length(compact([rule.cidr, rule.prefix_list_id, rule.peer_security_group])) == 1])
    error_message = "security_group_rules must give each rule exactly one of cidr, prefix_list_id and peer_security_group."
  }
}
