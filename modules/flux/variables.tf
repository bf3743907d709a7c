variable "cluster" {
  description = "The way into the cluster, as capt's `cluster` attribute. With resource_set, the management cluster. Default: the provider's."
  type        = any
  default     = null
}

variable "namespace" {
  description = "Flux's namespace. With manifests, the one that they were exported for."
  type        = string
  default     = "flux-system"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$", var.namespace))
    error_message = "namespace must be at most 63 lower-case letters, digits and hyphens."
  }
}

variable "chart" {
  description = "Flux's Helm chart. It is used unless manifests is set."
  type = object({
    repository = optional(string, "oci://ghcr.io/fluxcd-community/charts")
    name       = optional(string, "flux2")
    version    = optional(string, "2.18.3")
  })
  default  = {}
  nullable = false
}

variable "values" {
  description = "Values for the chart, as YAML texts."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "manifests" {
  description = "The output of `flux install --export`. Choose between this and the chart before the first apply: changing over deletes Flux's CRDs."
  type        = string
  default     = null

  validation {
    condition     = var.manifests == null ? true : strcontains(var.manifests, "toolkit.fluxcd.io")
    error_message = "manifests must be the text that `flux install --export` prints, not a path."
  }
}

variable "resource_set" {
  description = "Deliver manifests to a fleet by a ClusterResourceSet. Where api_version is not served, as v1beta2 before Cluster API 1.11, the other is used."
  type = object({
    name             = optional(string, "flux")
    namespace        = optional(string, "default")
    cluster_selector = optional(map(string), { "fluxcd.io/enabled" = "true" })
    api_version      = optional(string, "v1beta2")
  })
  default = null

  validation {
    condition     = var.resource_set == null ? true : length(var.resource_set.cluster_selector) > 0 && contains(["v1beta1", "v1beta2"], var.resource_set.api_version)
    error_message = "resource_set needs at least one label in cluster_selector, and v1beta1 or v1beta2 as api_version."
  }
}

variable "timeout" {
  description = "Seconds to wait for Flux's controllers."
  type        = number
  default     = 600
  nullable    = false
}

variable "deletion_policy" {
  description = "What a destroy does with Flux: delete, abandon or protect."
  type        = string
  default     = "delete"
  nullable    = false

  validation {
    condition     = contains(["delete", "abandon", "protect"], var.deletion_policy)
    error_message = "deletion_policy must be delete, abandon or protect."
  }
}
