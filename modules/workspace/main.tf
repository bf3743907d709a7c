locals {
  state_namespace = coalesce(var.state_namespace, var.service_account.namespace)
  role            = { name = "tfstate-${var.name}", namespace = local.state_namespace }

  # Terraform starts in the workspace "default" before it selects its own.
  state_secrets = formatlist("tfstate-%s-state", ["default", var.name])

  support = [
    {
      apiVersion = "rbac.authorization.k8s.io/v1"
      kind       = "Role"
      metadata   = local.role
      # RBAC cannot limit list and create by name.
      rules = [
        { apiGroups = [""], resources = ["secrets"], verbs = ["list", "create"] },
        { apiGroups = [""], resources = ["secrets"], verbs = ["get", "update", "delete"], resourceNames = local.state_secrets },
        { apiGroups = ["coordination.k8s.io"], resources = ["leases"], verbs = ["create"] },
        { apiGroups = ["coordination.k8s.io"], resources = ["leases"], verbs = ["get", "update", "delete"], resourceNames = formatlist("lock-%s", local.state_secrets) },
      ]
    },
    {
      apiVersion = "rbac.authorization.k8s.io/v1"
      kind       = "RoleBinding"
      metadata   = local.role
      roleRef    = { apiGroup = "rbac.authorization.k8s.io", kind = "Role", name = local.role.name }
      subjects   = [merge({ kind = "ServiceAccount" }, var.service_account)]
    },
    {
      apiVersion = "tf.upbound.io/v1beta1"
      kind       = "ProviderConfig"
      metadata   = { name = var.name }
      spec = {
        credentials = [for filename, key in var.credentials : { filename = filename, source = "Secret", secretRef = key }]
        # The shared cache makes every Workspace's init wait for every running apply.
        pluginCache   = false
        configuration = <<-EOT
          terraform {
            backend "kubernetes" {
              secret_suffix     = "state"
              namespace         = ${jsonencode(local.state_namespace)}
              in_cluster_config = true
            }
          }

          ${var.configuration}
        EOT
      }
    },
  ]

  workspace = {
    apiVersion = "tf.upbound.io/v1beta1"
    kind       = "Workspace"
    metadata   = { name = var.name, annotations = { "crossplane.io/external-name" = var.name } }
    spec = merge(
      var.connection_secret == null ? {} : { writeConnectionSecretToRef = var.connection_secret },
      {
        providerConfigRef = { name = var.name }
        deletionPolicy    = var.orphan ? "Orphan" : "Delete"
        forProvider = {
          source     = var.module.inline == null ? "Remote" : "Inline"
          module     = coalesce(var.module.inline, var.module.remote)
          entrypoint = var.module.entrypoint == null ? "" : var.module.entrypoint
          # The working folder keeps its lock file for as long as the pod lives.
          initArgs = ["-upgrade"]
          vars     = [for key, value in var.vars : { key = key, value = value }]
          env      = [for name, value in var.env : { name = name, value = value }]
          varFiles = [for file in var.var_files : {
            source                                                       = "${file.kind}Key"
            format                                                       = "HCL"
            (file.kind == "Secret" ? "secretKeyRef" : "configMapKeyRef") = { namespace = file.namespace, name = file.name, key = file.key }
          }]
        }
      },
    )
  }
}

resource "capt_manifests" "support" {
  cluster = var.cluster
  yaml    = join("---\n", [for object in local.support : yamlencode(object)])
  wait    = false
}

# The Workspace needs its ProviderConfig and its state until its own destroy has ended.
resource "capt_manifests" "workspace" {
  cluster = var.cluster
  yaml    = yamlencode(local.workspace)
  wait    = false
  timeout = var.destroy_timeout

  depends_on = [capt_manifests.support]
}
