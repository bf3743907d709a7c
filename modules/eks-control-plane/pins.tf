# Inputs whose edit looks harmless in a plan, and would stop workloads. capt_cluster_guard refuses a change of value
# unless may_become has the new one, and the loss of an entry unless may_go is set.

locals {
  pinned = {
    for name, pin in merge(local.cluster_pins, local.karpenter_pins, local.flux_pins, local.role_pins, local.security_group_pins) :
    name => merge({ may_become = [], may_go = true }, pin)
  }

  cluster_pins = {
    region    = { value = var.region, reason = "A cluster cannot move, and its roles would trust the wrong one. Put it back, or build a new cluster." }
    vpc_id    = { value = var.vpc_id, reason = "A cluster cannot move to another VPC. Put it back, or build a new cluster." }
    ip_family = { value = var.ip_family, reason = "A cluster keeps its IP family, and its nodes would lose their addresses. Put it back, or build a new cluster." }

    auto_mode = {
      value      = var.auto_mode == null ? "off" : length(var.auto_mode.node_pools) == 0 ? "without built-in pools" : "on"
      may_become = var.auto_mode == null ? ["on", "without built-in pools"] : ["on"]
      reason     = "Auto Mode's nodes would go, and without auto_mode its load balancers too. Move their workloads first."
    }

    authentication_mode = {
      value      = var.authentication_mode
      may_become = ["API"]
      reason     = "EKS never lets a cluster use aws-auth again. Put it back."
    }

    cluster_role = {
      value  = local.creates_cluster_role ? "the module's" : "given"
      reason = "It names the module's own role, which would be deleted while the cluster uses it. Remove cluster_role."
    }
  }

  karpenter_pins = {
    for name, pin in {
      karpenter_namespace = {
        value  = var.karpenter_namespace
        reason = "Karpenter stays in its namespace, and would lose its role and its Fargate profile there. Put it back."
      }

      karpenter_node_role = {
        value  = var.karpenter_node_role != null ? var.karpenter_node_role.arn : coalesce(var.karpenter_node_role_name, "${var.cluster_name}-node")
        reason = "Karpenter's nodes would lose their role and their way into the cluster. Put it and karpenter_node_role_name back, or first move the workloads to a node group."
      }

      karpenter_install = {
        value      = var.karpenter_install
        may_become = contains(["helm", "none"], var.karpenter_install) ? ["helm", "flux", "helm_chart_proxy", "none"] : ["none"]
        reason     = "Its controller would uninstall Karpenter. First suspend the HelmRelease and delete it by hand, as the guide to moving Karpenter says."
      }
    } : name => pin if var.enable_karpenter
  }

  flux_pins = {
    for name in local.uses_flux ? ["flux"] : [] : name => {
      value      = !var.flux.install ? "not installed" : var.flux.manifests == null ? "chart" : "manifests"
      may_become = var.flux.install ? [] : ["chart", "manifests"]
      reason     = "Flux would be uninstalled with its CRDs, and so with every HelmRelease, Karpenter's too. Put it back."
    }
  }

  role_pins = {
    for name, group in var.node_groups : "node_groups.${name}.role" => {
      value  = group.role == null ? "the module's" : "given"
      reason = "The group's nodes would lose their role. Put it back, add a group under another name, and then remove this one."
    }
  }

  security_group_pins = {
    for name, group in var.security_groups : "security_groups.${name}" => {
      value      = group.control_plane || group.nodes ? "attached" : "detached"
      may_become = ["attached", "detached"]
      may_go     = !group.control_plane && !group.nodes
      reason     = "AWS cannot delete a group that is in use. First apply it with control_plane and nodes set to false, and then remove it."
    }
  }
}
