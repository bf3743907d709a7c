variable "kubeconfig_path" {
  description = "The way into the cluster."
  type        = string
}

variable "password" {
  description = "The shop's database password."
  type        = string
  sensitive   = true
}

variable "chart" {
  description = "The shop's chart."
  type        = object({ repository = string, name = string, version = string })
}
