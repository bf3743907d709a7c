locals {
  state_namespace = coalesce(var.state_namespace, var.service_account.namespace)
  namespaced      = var.namespace != null
  api_version     = "${var.engine == "opentofu" ? "opentofu" : "tf"}${local.namespaced ? ".m" : ""}.upbound.io/v1beta1"
  metadata        = merge({ name = var.name }, local.namespaced ? { namespace = var.namespace } : {})

  # Namesakes in two namespaces must not share a state.
  scope = local.namespaced ? ".${substr(sha1(var.namespace), 0, 8)}" : ""
  role  = { name = "tfstate-${var.name}${local.scope}", namespace = local.state_namespace }

  # A namespaced Workspace refers only to its own namespace, and names none.
  references = concat(var.var_files[*].namespace, var.connection_secret[*].namespace, values(var.credentials)[*].namespace)
  omitted    = local.namespaced ? "namespace" : ""

  # Terraform starts in the workspace "default" before it selects its own.
  state_secrets = formatlist("tfstate-%s-state${local.scope}", ["default", var.name])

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
      apiVersion = local.api_version
      kind       = "ProviderConfig"
      metadata   = local.metadata
      spec = {
        credentials = [for filename, key in var.credentials : { filename = filename, source = "Secret", secretRef = merge(key, { namespace = coalesce(key.namespace, var.namespace, "default") }) }]
        # The shared cache makes every Workspace's init wait for every running apply.
        pluginCache   = false
        configuration = <<-EOT
          terraform {
            backend "kubernetes" {
              secret_suffix     = "state${local.scope}"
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
    apiVersion = local.api_version
    kind       = "Workspace"
    metadata   = merge(local.metadata, { annotations = { "crossplane.io/external-name" = var.name } })
    spec = merge(
      var.connection_secret == null ? {} : { writeConnectionSecretToRef = { for field, value in var.connection_secret : field => value if field != local.omitted } },
      local.namespaced ? { managementPolicies = var.orphan ? ["Observe", "Create", "Update", "LateInitialize"] : ["*"] } : {},
      local.namespaced ? {} : { deletionPolicy = var.orphan ? "Orphan" : "Delete" },
      {
        providerConfigRef = merge({ name = var.name }, local.namespaced ? { kind = "ProviderConfig" } : {})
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
            (file.kind == "Secret" ? "secretKeyRef" : "configMapKeyRef") = { for field, value in file : field => value if !contains(["kind", local.omitted], field) }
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

  lifecycle {
    precondition {
      condition     = alltrue([for namespace in local.references : namespace == null ? local.namespaced : namespace == coalesce(var.namespace, namespace)])
      error_message = "var_files, credentials and connection_secret each need a namespace. For a namespaced Workspace, leave it out or give the Workspace's own."
    }
  }
}

# The Workspace needs its ProviderConfig and its state until its own destroy has ended.
resource "capt_manifests" "workspace" {
  cluster = var.cluster
  yaml    = yamlencode(local.workspace)
  wait    = false
  timeout = var.destroy_timeout

  depends_on = [capt_manifests.support]
}
