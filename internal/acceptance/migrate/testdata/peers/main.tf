# tflint-ignore-file: terraform_deprecated_index # capt-migrate must read the old spelling too.

terraform {
  required_version = ">= 1.8"

  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = ">= 2.30" }
    helm       = { source = "hashicorp/helm", version = "~> 2.17" }
    kubectl    = { source = "hashicorp/kubectl", version = ">= 2" }
  }
}

variable "kubeconfig" {
  description = "Path of a kubeconfig."
  type        = string
}

variable "namespace" {
  description = "The namespace to create."
  type        = string
}

variable "large" {
  description = "Chooses other values throughout."
  type        = bool
  default     = false
}

provider "kubernetes" {
  config_path = var.kubeconfig
}

provider "helm" {
  kubernetes {
    config_path = var.kubeconfig
  }
}

provider "kubectl" {
  config_path = var.kubeconfig
}

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name   = var.namespace
    labels = { team = "shop" }
  }

  lifecycle {
    ignore_changes = [metadata[0].annotations]
  }
}

resource "kubernetes_secret" "this" {
  metadata {
    name      = "login"
    namespace = kubernetes_namespace_v1.this.id
  }
  data        = { password = "not-a-real-one" }
  binary_data = { blob = "/wD+" }
}

resource "kubernetes_config_map_v1" "this" {
  for_each = toset(["a", "b"])

  metadata {
    name      = "settings-${each.key}"
    namespace = kubernetes_namespace_v1.this.metadata.0.name
  }

  data = {
    size = var.large ? 10 : 1 # a number in a map of strings
    text = <<-EOT
      From ${kubernetes_secret.this.metadata[0].name}
    EOT
  }
}

resource "kubernetes_storage_class_v1" "this" {
  metadata {
    name = var.namespace
  }
  storage_provisioner = "example.test/disk"
  parameters          = { type = "fast" }
}

resource "helm_release" "this" {
  name      = "app"
  namespace = kubernetes_namespace_v1.this.metadata[0].name
  chart     = "${path.module}/chart"

  set {
    name  = "text"
    value = trimspace(kubernetes_config_map_v1.this["a"].data["text"])
  }

  dynamic "set" {
    for_each = var.large ? { size = "large" } : {}
    content {
      name  = set.key
      value = set.value
    }
  }
}

resource "kubernetes_manifest" "this" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "from-manifest", namespace = kubernetes_namespace_v1.this.metadata[0].name }
    data       = { release = helm_release.this.metadata[0].name }
  }
}

resource "kubectl_manifest" "this" {
  yaml_body = <<-YAML
    apiVersion: v1
    kind: ConfigMap
    metadata: { name: from-kubectl, namespace: ${kubernetes_namespace_v1.this.id} }
    data: { of: ${kubernetes_manifest.this.manifest.metadata.name} }
  YAML
}

module "workloads" {
  source = "./workloads"

  namespace = kubernetes_namespace_v1.this.metadata[0].name
  ports     = var.large ? { http = 80, https = 443 } : { http = 80 }
  user      = var.large ? "1000" : ""
}

output "all" {
  description = "What refers to converted resources."
  value       = jsonencode([kubernetes_secret.this.id, helm_release.this.id, kubectl_manifest.this.name, module.workloads.all])
}
