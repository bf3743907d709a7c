# tflint-ignore-file: terraform_deprecated_index # capt-migrate must read the old spelling too.

terraform {
  required_version = ">= 1.8"

  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = ">= 2.30" }
  }
}

variable "namespace" {
  description = "Where all goes."
  type        = string
}

variable "ports" {
  description = "Ports by name."
  type        = map(number)
}

variable "user" {
  description = "The pods' user, or nothing."
  type        = string
}

locals {
  labels = { app = "web" }
}

resource "kubernetes_service_account" "web" {
  count = 1

  metadata {
    name      = "web"
    namespace = var.namespace
  }
  image_pull_secret {
    name = "registry"
  }
}

resource "kubernetes_role" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  rule {
    api_groups = [""]
    resources  = ["pods", "services"]
    verbs      = ["list", "get", "watch"]
  }
}

resource "kubernetes_role_binding" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = kubernetes_role.web.metadata[0].name
  }
  subject {
    kind      = "ServiceAccount"
    name      = one(kubernetes_service_account.web[*].metadata[0].name)
    namespace = var.namespace
  }
  subject {
    kind = "Group"
    name = "viewers"
  }
}

resource "kubernetes_deployment_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    replicas = "2"
    selector {
      match_labels = local.labels
    }
    template {
      metadata {
        labels = local.labels
      }
      spec {
        service_account_name = kubernetes_service_account.web[0].metadata[0].name
        security_context {
          run_as_user = var.user
        }
        affinity {
          node_affinity {
            required_during_scheduling_ignored_during_execution {
              node_selector_term {
                match_expressions {
                  key      = "zone"
                  operator = "In"
                  values   = ["a", "b", "c"]
                }
              }
            }
          }
        }
        toleration {
          key   = "spot"
          value = "true"
        }
        topology_spread_constraint {
          topology_key = "zone"
        }
        # The application itself.
        container {
          name  = "web"
          image = "registry.invalid/web:1"
          dynamic "port" {
            for_each = var.ports
            content {
              name           = port.key
              container_port = port.value
            }
          }
          env {
            name  = "SIZE"
            value = 3
          }
          env {
            name = "PASSWORD"
            value_from {
              secret_key_ref {
                name = "login"
                key  = "password"
              }
            }
          }
          env {
            name = "MEMORY"
            value_from {
              resource_field_ref {
                resource = "limits.memory"
              }
            }
          }
          env_from {
            config_map_ref {
              name = "settings-a"
            }
          }
          resources {
            limits = { cpu = 0.5, memory = "1Gi" }
          }
          dynamic "readiness_probe" {
            for_each = contains(keys(var.ports), "https") ? [1] : []
            content {
              http_get {
                port = "443"
              }
            }
          }
          security_context {
            capabilities {
              drop = ["ALL"]
            }
          }
          volume_mount {
            name       = "scratch"
            mount_path = "/scratch"
          }
        }
        volume {
          name = "scratch"
          empty_dir {}
        }
        volume {
          name = "login"
          secret {
            secret_name  = "login"
            default_mode = "0440"
          }
        }
        volume {
          name = "both"
          projected {
            sources {
              config_map {
                name = "settings-a"
              }
              secret {
                name = "login"
              }
            }
          }
        }
      }
    }
  }

  timeouts {
    create = var.user == "" ? "2m" : "1h30m"
  }

  lifecycle {
    ignore_changes = [spec[0].replicas]
  }
}

resource "kubernetes_service" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    selector = kubernetes_deployment_v1.web.spec[0].template[0].metadata[0].labels
    dynamic "port" {
      for_each = var.ports
      iterator = each_port
      content {
        name        = each_port.key
        port        = each_port.value
        target_port = tostring(each_port.value)
      }
    }
  }
}

resource "kubernetes_ingress_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    rule {
      http {
        path {
          path = "/"
          backend {
            service {
              name = kubernetes_service.web.metadata[0].name
              port {
                number = 80
              }
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_network_policy_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    pod_selector {}
    ingress {
      from {
        namespace_selector {}
      }
      ports {
        port = "80"
      }
    }
    egress {}
    policy_types = ["Ingress", "Egress"]
  }
}

resource "kubernetes_pod_disruption_budget_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    min_available = "1"
    selector {
      match_labels = local.labels
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    max_replicas                      = 3
    target_cpu_utilization_percentage = 60
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "other"
    }
  }
}

resource "kubernetes_stateful_set_v1" "db" {
  metadata {
    name      = "db"
    namespace = var.namespace
  }
  wait_for_rollout = false
  spec {
    service_name = "db"
    selector {
      match_labels = { app = "db" }
    }
    template {
      metadata {
        labels = { app = "db" }
      }
      spec {
        container {
          name  = "db"
          image = "registry.invalid/db:1"
        }
      }
    }
    volume_claim_template {
      metadata {
        name = "data"
      }
      spec {
        access_modes = ["ReadWriteOnce", "ReadOnlyMany"]
        resources {
          requests = { storage = "1Gi" }
        }
      }
    }
  }
}

resource "kubernetes_daemonset" "agent" {
  metadata {
    name      = "agent"
    namespace = var.namespace
  }
  wait_for_rollout = false
  spec {
    selector {
      match_labels = { app = "agent" }
    }
    strategy {
      type = "OnDelete"
    }
    template {
      metadata {
        labels = { app = "agent" }
      }
      spec {
        container {
          name  = "agent"
          image = "registry.invalid/agent:1"
        }
      }
    }
  }
}

resource "kubernetes_cron_job_v1" "report" {
  metadata {
    name      = "report"
    namespace = var.namespace
  }
  spec {
    schedule = "0 1 * * *"
    job_template {
      metadata {}
      spec {
        template {
          metadata {}
          spec {
            container {
              name  = "report"
              image = "registry.invalid/report:1"
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_job_v1" "setup" {
  metadata {
    name      = "setup"
    namespace = var.namespace
  }
  spec {
    template {
      metadata {}
      spec {
        container {
          name  = "setup"
          image = "registry.invalid/setup:1"
        }
      }
    }
  }
}

output "all" {
  description = "What refers to converted resources."
  value       = [kubernetes_service_account.web.*.metadata.0.name, startswith(kubernetes_service.web.spec[0].cluster_ip, "10.")]
}
