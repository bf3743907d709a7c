variable "authentication_mode" {
  description = "API_AND_CONFIG_MAP, or API for access entries alone, without aws-auth. There is no way back from API."
  type        = string
  default     = "API_AND_CONFIG_MAP"
  nullable    = false

  validation {
    condition     = contains(["API", "API_AND_CONFIG_MAP"], var.authentication_mode)
    error_message = "authentication_mode must be API or API_AND_CONFIG_MAP, since the module uses access entries."
  }
}

variable "enable_cluster_creator_admin_permissions" {
  description = "Make whoever creates the cluster its admin for good. Without it, name the role that runs Terraform in access_entries."
  type        = bool
  default     = true
  nullable    = false
}

variable "node_iam_role_attach_cni_policy" {
  description = "Give the nodes' roles the VPC CNI's policies. Without it, the vpc-cni add-on needs a role of its own; in a running cluster apply that first."
  type        = bool
  default     = true
  nullable    = false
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

variable "service_account_roles" {
  description = "Roles for service accounts by IRSA, which works on Fargate too, by name. policy_arns is by a name of your choice, and policies are inline JSON."
  type = map(object({
    namespace       = optional(string, "kube-system")
    service_account = string
    policy_arns     = optional(map(string), {})
    policies        = optional(list(string), [])
  }))
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for name in keys(var.service_account_roles) : can(regex("^[0-9A-Za-z][0-9A-Za-z_-]{0,62}$", name))])
    error_message = "service_account_roles needs names of 1 to 63 letters, digits, hyphens and underscores."
  }

  validation {
    condition     = alltrue([for role in var.service_account_roles : length(role.policy_arns) + length(role.policies) > 0])
    error_message = "service_account_roles must give each role policy_arns or policies."
  }
}

variable "pod_identity_associations" {
  description = "Pod Identity associations by name, each with an existing role_arn, or with policy_arns or policies for a new role. Fargate has no Pod Identity."
  type = map(object({
    namespace       = string
    service_account = string
    policy_arns     = optional(map(string), {})
    policies        = optional(list(string), [])
    role_arn        = optional(string)
  }))
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for name in keys(var.pod_identity_associations) : can(regex("^[0-9A-Za-z][0-9A-Za-z_-]{0,62}$", name))])
    error_message = "pod_identity_associations needs names of 1 to 63 letters, digits, hyphens and underscores."
  }

  validation {
    condition     = alltrue([for association in var.pod_identity_associations : (association.role_arn == null) == (length(association.policy_arns) + length(association.policies) > 0)])
    error_message = "pod_identity_associations must give each association either role_arn, or policy_arns or policies."
  }
}

variable "cluster_role" {
  description = "An existing role for the control plane, whose policies are yours to attach. Another role replaces the cluster."
  type        = object({ arn = string })
  default     = null

  validation {
    condition     = var.cluster_role == null ? true : can(regex("^arn:[^:]+:iam::.+:role/", var.cluster_role.arn))
    error_message = "cluster_role.arn must be the ARN of an IAM role."
  }
}

variable "node_policy_arns" {
  description = "More policies for the nodes' roles that the module creates, by a name of your choice."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for arn in var.node_policy_arns : can(regex("^arn:[^:]+:iam::.+:policy/", arn))])
    error_message = "node_policy_arns must map names to the ARNs of IAM policies."
  }
}

variable "permissions_boundary" {
  description = "ARN of the permissions boundary for every role that the module creates."
  type        = string
  default     = null

  validation {
    condition     = var.permissions_boundary == null ? true : can(regex("^arn:[^:]+:iam::.+:policy/", var.permissions_boundary))
    error_message = "permissions_boundary must be the ARN of an IAM policy."
  }
}
