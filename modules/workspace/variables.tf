variable "name" {
  description = "Name of the Workspace, of its ProviderConfig and of its Terraform workspace."
  type        = string

  validation {
    condition     = can(regex("^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$", var.name))
    error_message = "name must be at most 63 lower-case letters, digits and hyphens: the kubernetes backend puts it in a label."
  }
}

variable "namespace" {
  description = "Makes it a namespaced Workspace, which needs version 1 of the provider. A change deletes the old Workspace, and so destroys what that made."
  type        = string
  default     = null
}

variable "engine" {
  description = "terraform for provider-terraform, or opentofu for provider-opentofu. Apply orphan = true before a change, or the old Workspace destroys what it made."
  type        = string
  default     = "terraform"
  nullable    = false

  validation {
    condition     = contains(["terraform", "opentofu"], var.engine)
    error_message = "engine must be terraform or opentofu."
  }
}

variable "cluster" {
  description = "The way into the management cluster, as capt's `cluster` attribute. Default: the provider's."
  type        = any
  default     = null
}

variable "module" {
  description = "The root module: its HCL as inline, or its address as remote, with an optional entrypoint folder."
  type        = object({ inline = optional(string), remote = optional(string), entrypoint = optional(string) })

  validation {
    condition     = (var.module.inline == null) != (var.module.remote == null)
    error_message = "module needs either inline or remote."
  }
}

variable "configuration" {
  description = "HCL that joins the root module, such as provider blocks. The backend is added. Only one of the two may hold required_providers."
  type        = string
  default     = ""
  nullable    = false
}

variable "vars" {
  description = "Variables of the root module. Anyone who can read the Workspace sees them."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "var_files" {
  description = "HCL var files in Secrets or ConfigMaps. They are read on every pass, and win over vars."
  type        = list(object({ kind = string, namespace = optional(string), name = string, key = string }))
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for file in var.var_files : contains(["Secret", "ConfigMap"], file.kind)])
    error_message = "var_files must give Secret or ConfigMap as each kind."
  }
}

variable "env" {
  description = "Environment variables for Terraform."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "credentials" {
  description = "Files to put beside the root module, such as aws-creds.ini, each from a key of a Secret."
  type        = map(object({ namespace = optional(string), name = string, key = string }))
  default     = {}
  nullable    = false
}

variable "connection_secret" {
  description = "Secret to write all outputs to."
  type        = object({ namespace = optional(string), name = string })
  default     = null
}

variable "service_account" {
  description = "The service account that provider-terraform runs as. It is given access to this Workspace's state."
  type        = object({ namespace = string, name = string })
}

variable "state_namespace" {
  description = "Namespace of the state's Secret. Terraform must list Secrets there, so keep no others in it. Default: the service account's."
  type        = string
  default     = null
}

variable "orphan" {
  description = "Leave what the Workspace made in place when it is deleted."
  type        = bool
  default     = false
  nullable    = false
}

variable "destroy_timeout" {
  description = "Seconds that a destroy waits for the Workspace's own."
  type        = number
  default     = 3600
  nullable    = false
}
