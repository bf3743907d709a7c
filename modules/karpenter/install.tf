locals {
  # A HelmChartProxy reads these four from the control plane's status, where the other ways know them.
  facts = {
    known = { name = var.cluster_name, endpoint = var.cluster_endpoint, queue = aws_sqs_queue.this.name, role = aws_iam_role.controller.arn }
    proxy = { name = "FACT_NAME", endpoint = "FACT_ENDPOINT", queue = "FACT_QUEUE", role = "FACT_ROLE" }
  }

  optional_values = {
    controller = var.controller_resources == null ? {} : { resources = { requests = var.controller_resources, limits = var.controller_resources } }
    # A pod on Fargate keeps its kubelet until it is restarted, and EKS refuses an upgrade that leaves one too far behind.
    podAnnotations = local.kubernetes_minor == terraform_data.first_kubernetes_minor.input ? {} : { "kubernetes-version" = "1.${local.kubernetes_minor}" }
  }

  values = {
    for way, facts in local.facts : way => yamlencode(merge(
      # On Fargate, Karpenter must not depend on the cluster's DNS.
      { dnsPolicy = "Default", priorityClassName = "system-cluster-critical" },
      startswith(var.karpenter_version, "1.0.") ? { webhook = { enabled = false } } : {},
      var.values,
      { for key, value in local.optional_values : key => merge(value, try(var.values[key], {})) if length(value) > 0 },
      {
        settings = merge({
          clusterName       = facts.name
          clusterEndpoint   = facts.endpoint
          interruptionQueue = facts.queue
          featureGates      = { spotToSpotConsolidation = true }
        }, try(var.values.settings, {}))
        serviceAccount = merge(try(var.values.serviceAccount, {}), {
          annotations = merge({ "eks.amazonaws.com/role-arn" = facts.role }, try(var.values.serviceAccount.annotations, {}))
        })
      },
    ))
  }

  values_template = <<-EOT
    {{- $outputs := .ControlPlane.status.workspaceStatus.atProvider.outputs -}}
    {{- $NAME := $outputs.cluster_name -}}
    {{- $ENDPOINT := $outputs.cluster_endpoint -}}
    {{- $QUEUE := $outputs.karpenter.queue_name -}}
    {{- $ROLE := index $outputs.karpenter.service_account.annotations "eks.amazonaws.com/role-arn" -}}
    ${replace(replace(local.values.proxy, "{{", "{{ `{{` }}"), "/\"FACT_(NAME|ENDPOINT|QUEUE|ROLE)\"/", "{{ printf \"%q\" $$$1 }}")}
  EOT
}

resource "terraform_data" "first_kubernetes_minor" {
  input = local.kubernetes_minor

  lifecycle {
    ignore_changes = [input]
  }
}

# This stays, hands off, under Flux and a HelmChartProxy. Removing it in the same apply would uninstall the
# release that they are about to adopt.
resource "capt_helm_release_safe" "karpenter" {
  count = var.install == "none" ? 0 : 1

  cluster    = local.cluster
  hands_off  = var.install != "helm"
  name       = "karpenter"
  namespace  = var.namespace
  repository = var.chart.repository
  chart      = var.chart.name
  version    = var.karpenter_version
  values     = [local.values.known]

  create_namespace = true
  force_update     = true
  atomic           = true
  cleanup_on_fail  = true
  upgrade_install  = var.adopt_existing
  strict_adoption  = var.strict_adoption ? true : null
  timeout          = 600

  lifecycle {
    # A new namespace would uninstall Karpenter unattended. A failed release is repaired although status is ignored.
    ignore_changes = [namespace, status]

    precondition {
      condition     = local.sortable.chosen >= local.sortable.oldest
      error_message = "Karpenter ${var.karpenter_version} does not support Kubernetes ${var.kubernetes_version}. Set karpenter_version to ${local.oldest_karpenter} or later first."
    }
  }

  # Karpenter needs all of this until its last node has gone.
  depends_on = [aws_iam_role_policy_attachment.controller, aws_iam_role_policy_attachment.node, aws_eks_access_entry.node, capt_service_linked_role.spot]
}

resource "capt_flux_addon" "karpenter" {
  count = var.install == "flux" ? 1 : 0

  cluster          = local.cluster
  name             = "karpenter"
  namespace        = var.flux_namespace
  target_namespace = var.namespace
  chart            = { repository = var.chart.repository, name = var.chart.name, version = var.karpenter_version }
  values           = [replace(local.values.known, "$${", join("", ["$", "$${"]))]
  timeout          = 600
  drift            = var.flux_drift
  upgrade_crds     = var.flux_upgrades_crds ? null : false

  depends_on = [capt_helm_release_safe.karpenter]
}

# This goes to the provider's cluster, the management cluster. It acts only after this apply, so nothing waits for it.
resource "capt_manifests" "helm_chart_proxy" {
  count = var.install == "helm_chart_proxy" ? 1 : 0

  wait = false

  # The add-on provider uninstalls with a token that CAPT stops renewing once the cluster's deletion begins. After a slow
  # drain it lets go only when the Cluster has gone, and that waits for this destroy.
  timeout               = 60
  forget_if_terminating = true

  yaml = yamlencode({
    apiVersion = "addons.cluster.x-k8s.io/v1alpha1"
    kind       = "HelmChartProxy"
    metadata   = { name = "${lower(replace(trimsuffix(local.default_node_role, "-node"), "_", "-"))}-karpenter", namespace = var.helm_chart_proxy.namespace }
    spec = {
      clusterSelector = { matchLabels = coalesce(var.helm_chart_proxy.cluster_selector, { "cluster.x-k8s.io/cluster-name" = var.cluster_name }) }
      repoURL         = var.chart.repository
      chartName       = var.chart.name
      version         = var.karpenter_version
      releaseName     = "karpenter"
      namespace       = var.namespace
      options         = { install = { createNamespace = true } }
      valuesTemplate  = local.values_template
    }
  })

  depends_on = [capt_helm_release_safe.karpenter]
}
