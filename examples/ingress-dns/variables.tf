variable "kubeconfig_path" {
  description = "Kubeconfig of the cluster."
  type        = string
}

variable "service" {
  description = "The ingress controller's LoadBalancer Service."
  type        = object({ namespace = string, name = string })
  default     = { namespace = "kube-system", name = "traefik" }
}

variable "fqdn" {
  description = "The name to point at it."
  type        = string
}

variable "server" {
  description = "The zone's primary server."
  type        = string
}

variable "key_name" {
  description = "Name of the TSIG key."
  type        = string
}

variable "key_secret" {
  description = "The TSIG key."
  type        = string
  sensitive   = true
}
