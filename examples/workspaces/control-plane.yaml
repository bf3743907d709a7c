apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: WorkspaceTemplate
metadata:
  name: eks-controlplane-template
  namespace: default
spec:
  template:
    metadata:
      description: An EKS control plane with Karpenter
    spec:
      providerConfigRef:
        name: capt-aws
      writeConnectionSecretToRef:
        name: ${WORKSPACE_NAME}-eks-connection
        namespace: default
      forProvider:
        source: Inline
        initArgs: [-upgrade]
        vars:
          - { key: cluster_name, value: "${cluster_name}" }
          - { key: kubernetes_version, value: "${kubernetes_version}" }
          - { key: region, value: "${region}" }
        varFiles:
          - source: SecretKey
            format: HCL
            secretKeyRef: { namespace: default, name: "${cluster_name}-vpc-vpc-connection", key: vpc_config }
          - source: ConfigMapKey
            format: HCL
            configMapKeyRef: { namespace: default, name: eks-settings, key: control-plane.tfvars }
        module: |
          variable "region" { type = string }
          variable "cluster_name" { type = string }
          variable "kubernetes_version" { type = string }
          variable "vpc_id" { type = string }
          variable "private_subnets" { type = list(string) }
          variable "clusters" { default = {} }
          variable "defaults" { default = {} }

          locals {
            known = [
              "kubernetes_version", "log_retention_days", "prevent_replacement", "adopt_existing", "tags", "strict_adoption", "log_types",
              "kms_key", "support_type", "deletion_protection", "cleanup", "addons", "fargate_profiles", "enable_fargate", "node_groups",
              "auto_mode", "access_entries", "service_account_roles", "pod_identity_associations", "cluster_role", "node_policy_arns",
              "permissions_boundary", "enable_karpenter", "karpenter_install", "karpenter_namespace", "karpenter_version",
              "karpenter_chart", "karpenter_values", "karpenter_node_classes", "karpenter_node_pools", "karpenter_helm_chart_proxy",
              "karpenter_flux_drift", "create_spot_role", "flux", "karpenter_node_role_name", "karpenter_node_role", "drain_timeout",
              "endpoint_public_access", "endpoint_private_access", "public_access_cidrs", "private_access_cidrs", "control_plane_subnets",
              "service_cidr", "additional_security_group_ids", "security_groups", "security_group_rules",
              "rollback_to_version", "allow_disruption", "zonal_shift", "ip_family", "restart_fargate_pods", "karpenter_instance_tags",
              "force_update_version", "authentication_mode", "enable_cluster_creator_admin_permissions",
              "cloudwatch_log_group_kms_key_id", "node_iam_role_attach_cni_policy",
            ]
            settings = merge({ for key in local.known : key => null }, { kubernetes_version = var.kubernetes_version }, var.defaults, try(var.clusters[var.cluster_name], {}))
            unknown  = setsubtract(keys(local.settings), local.known)
          }

          module "eks" {
            source                        = "git::https://github.com/capt-project/terraform-provider-capt.git//modules/eks-control-plane?ref=v0.2.0"
            region                        = var.region
            cluster_name                  = var.cluster_name
            vpc_id                        = var.vpc_id
            private_subnets               = var.private_subnets
            kubernetes_version            = local.settings.kubernetes_version
            log_retention_days            = local.settings.log_retention_days
            prevent_replacement           = local.settings.prevent_replacement
            adopt_existing                = local.settings.adopt_existing
            tags                          = local.settings.tags
            strict_adoption               = local.settings.strict_adoption
            log_types                     = local.settings.log_types
            kms_key                       = local.settings.kms_key
            support_type                  = local.settings.support_type
            deletion_protection           = local.settings.deletion_protection
            cleanup                       = local.settings.cleanup
            addons                        = local.settings.addons
            fargate_profiles              = local.settings.fargate_profiles
            enable_fargate                = local.settings.enable_fargate
            node_groups                   = local.settings.node_groups
            auto_mode                     = local.settings.auto_mode
            access_entries                = local.settings.access_entries
            service_account_roles         = local.settings.service_account_roles
            pod_identity_associations     = local.settings.pod_identity_associations
            cluster_role                  = local.settings.cluster_role
            node_policy_arns              = local.settings.node_policy_arns
            permissions_boundary          = local.settings.permissions_boundary
            enable_karpenter              = local.settings.enable_karpenter
            karpenter_install             = local.settings.karpenter_install
            karpenter_namespace           = local.settings.karpenter_namespace
            karpenter_version             = local.settings.karpenter_version
            karpenter_chart               = local.settings.karpenter_chart
            karpenter_values              = local.settings.karpenter_values
            karpenter_node_classes        = local.settings.karpenter_node_classes
            karpenter_node_pools          = local.settings.karpenter_node_pools
            karpenter_helm_chart_proxy    = local.settings.karpenter_helm_chart_proxy
            karpenter_flux_drift          = local.settings.karpenter_flux_drift
            create_spot_role              = local.settings.create_spot_role
            flux                          = local.settings.flux
            karpenter_node_role_name      = local.settings.karpenter_node_role_name
            karpenter_node_role           = local.settings.karpenter_node_role
            drain_timeout                 = local.settings.drain_timeout
            endpoint_public_access        = local.settings.endpoint_public_access
            endpoint_private_access       = local.settings.endpoint_private_access
            public_access_cidrs           = local.settings.public_access_cidrs
            private_access_cidrs          = local.settings.private_access_cidrs
            control_plane_subnets         = local.settings.control_plane_subnets
            service_cidr                  = local.settings.service_cidr
            additional_security_group_ids = local.settings.additional_security_group_ids
            security_groups               = local.settings.security_groups
            security_group_rules          = local.settings.security_group_rules
            rollback_to_version           = local.settings.rollback_to_version
            allow_disruption              = local.settings.allow_disruption
            zonal_shift                   = local.settings.zonal_shift
            ip_family                     = local.settings.ip_family
            restart_fargate_pods          = local.settings.restart_fargate_pods
            karpenter_instance_tags       = local.settings.karpenter_instance_tags

            force_update_version                     = local.settings.force_update_version
            authentication_mode                      = local.settings.authentication_mode
            enable_cluster_creator_admin_permissions = local.settings.enable_cluster_creator_admin_permissions
            cloudwatch_log_group_kms_key_id          = local.settings.cloudwatch_log_group_kms_key_id
            node_iam_role_attach_cni_policy          = local.settings.node_iam_role_attach_cni_policy
          }

          # For a cluster that the upstream template built.
          moved {
            from = module.kms.aws_kms_key.this[0]
            to   = module.eks.aws_kms_key.this
          }
          moved {
            from = module.karpenter
            to   = module.eks.module.karpenter[0]
          }

          # The upstream template without Karpenter has this role, and the load balancer controller with it. This fails the plan that would destroy them.
          resource "aws_iam_role" "aws_load_balancer_controller" {
            count              = 0
            assume_role_policy = "{}"

            lifecycle {
              prevent_destroy = true
            }
          }

          output "cluster_name" {
            value = module.eks.cluster_name
            precondition {
              condition     = length(local.unknown) == 0
              error_message = "eks-settings has keys that this module does not know: ${join(", ", local.unknown)}. Correct or remove them."
            }
          }
          output "security_group_ids" { value = module.eks.security_group_ids }
          output "service_account_role_arns" { value = module.eks.service_account_role_arns }
          output "cluster_endpoint" { value = module.eks.cluster_endpoint }
          output "oidc_provider" { value = module.eks.oidc_provider }
          output "oidc_provider_arn" { value = module.eks.oidc_provider_arn }
          output "karpenter" { value = module.eks.karpenter }
          output "cluster_certificate_authority_data" {
            value     = module.eks.cluster_certificate_authority_data
            sensitive = true
          }
