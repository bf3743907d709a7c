provider "capt" {
  cluster = { config_path = var.kubeconfig_path }
}

resource "capt_object" "shop" {
  api_version = "v1"
  kind        = "Namespace"
  name        = "shop"
  labels      = { team = "web" }
}

resource "capt_object" "fast" {
  api_version = "storage.k8s.io/v1"
  kind        = "StorageClass"
  name        = "fast"
  body        = { provisioner = "ebs.csi.aws.com", volumeBindingMode = "WaitForFirstConsumer", parameters = { type = "gp3" } }
}

resource "capt_object" "database" {
  api_version = "v1"
  kind        = "Secret"
  name        = "database"
  namespace   = capt_object.shop.name
  secret_data = { password = var.password }
}

resource "capt_object" "account" {
  api_version = "v1"
  kind        = "ServiceAccount"
  name        = "worker"
  namespace   = capt_object.shop.name
}

resource "capt_object" "role" {
  api_version = "rbac.authorization.k8s.io/v1"
  kind        = "Role"
  name        = "worker"
  namespace   = capt_object.shop.name
  body        = { rules = [{ apiGroups = [""], resources = ["configmaps"], verbs = ["get"] }] }
}

resource "capt_object" "binding" {
  api_version = "rbac.authorization.k8s.io/v1"
  kind        = "RoleBinding"
  name        = "worker"
  namespace   = capt_object.shop.name

  body = {
    roleRef  = { apiGroup = "rbac.authorization.k8s.io", kind = "Role", name = capt_object.role.name }
    subjects = [{ kind = "ServiceAccount", name = capt_object.account.name, namespace = capt_object.shop.name }]
  }
}

resource "capt_object" "worker" {
  api_version = "apps/v1"
  kind        = "Deployment"
  name        = "worker"
  namespace   = capt_object.shop.name

  body = {
    spec = {
      replicas = 2
      selector = { matchLabels = { app = "worker" } }
      template = {
        metadata = { labels = { app = "worker" } }
        spec = {
          serviceAccountName = capt_object.account.name
          tolerations        = [{ key = "pool", value = "shop" }]
          containers         = [{ name = "worker", image = "example.com/worker:1.0", envFrom = [{ secretRef = { name = capt_object.database.name } }] }]
        }
      }
    }
  }
}

resource "capt_helm_release_safe" "app" {
  name       = "app"
  namespace  = capt_object.shop.name
  repository = var.chart.repository
  chart      = var.chart.name
  version    = var.chart.version
  values     = [yamlencode({ database = capt_object.database.name })]
}
