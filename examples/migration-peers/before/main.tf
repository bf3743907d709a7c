resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name   = "shop"
    labels = { team = "web" }
  }
}

resource "kubernetes_storage_class" "fast" {
  metadata {
    name = "fast"
  }

  storage_provisioner = "ebs.csi.aws.com"
  volume_binding_mode = "WaitForFirstConsumer"
  parameters          = { type = "gp3" }
}

resource "kubernetes_secret_v1" "database" {
  metadata {
    name      = "database"
    namespace = kubernetes_namespace_v1.shop.metadata[0].name
  }

  data = { password = var.password }
}

resource "kubernetes_service_account" "worker" {
  metadata {
    name      = "worker"
    namespace = kubernetes_namespace_v1.shop.metadata[0].name
  }
}

resource "kubernetes_role_v1" "worker" {
  metadata {
    name      = "worker"
    namespace = kubernetes_namespace_v1.shop.metadata[0].name
  }

  rule {
    api_groups = [""]
    resources  = ["configmaps"]
    verbs      = ["get"]
  }
}

resource "kubernetes_role_binding_v1" "worker" {
  metadata {
    name      = "worker"
    namespace = kubernetes_namespace_v1.shop.metadata[0].name
  }

  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = kubernetes_role_v1.worker.metadata[0].name
  }

  subject {
    kind      = "ServiceAccount"
    name      = kubernetes_service_account.worker.metadata[0].name
    namespace = kubernetes_namespace_v1.shop.metadata[0].name
  }
}

resource "kubernetes_deployment_v1" "worker" {
  metadata {
    name      = "worker"
    namespace = kubernetes_namespace_v1.shop.metadata[0].name
  }

  spec {
    replicas = 2

    selector {
      match_labels = { app = "worker" }
    }

    template {
      metadata {
        labels = { app = "worker" }
      }

      spec {
        service_account_name = kubernetes_service_account.worker.metadata[0].name

        toleration {
          key   = "pool"
          value = "shop"
        }

        container {
          name  = "worker"
          image = "example.com/worker:1.0"

          env_from {
            secret_ref {
              name = kubernetes_secret_v1.database.metadata[0].name
            }
          }
        }
      }
    }
  }
}

resource "helm_release" "app" {
  name       = "app"
  namespace  = kubernetes_namespace_v1.shop.metadata[0].name
  repository = var.chart.repository
  chart      = var.chart.name
  version    = var.chart.version
  values     = [yamlencode({ database = kubernetes_secret_v1.database.metadata[0].name })]
}
