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
            settings = merge(var.defaults, try(var.clusters[var.cluster_name], {}))
          }

          module "eks" {
            source              = "git::https://github.com/capt-project/terraform-provider-capt.git//modules/eks-control-plane?ref=v0.2.0"
            region              = var.region
            cluster_name        = var.cluster_name
            vpc_id              = var.vpc_id
            private_subnets     = var.private_subnets
            kubernetes_version  = try(local.settings.kubernetes_version, var.kubernetes_version)
            addons              = try(local.settings.addons, null)
            access_entries      = try(local.settings.access_entries, null)
            karpenter_version   = try(local.settings.karpenter_version, null)
            karpenter_install   = try(local.settings.karpenter_install, null)
            karpenter_chart     = try(local.settings.karpenter_chart, null)
            prevent_replacement = try(local.settings.prevent_replacement, null)
            adopt_existing      = try(local.settings.adopt_existing, null)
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

          output "cluster_name" { value = module.eks.cluster_name }
          output "cluster_endpoint" { value = module.eks.cluster_endpoint }
          output "oidc_provider" { value = module.eks.oidc_provider }
          output "oidc_provider_arn" { value = module.eks.oidc_provider_arn }
          output "karpenter" { value = module.eks.karpenter }
          output "cluster_certificate_authority_data" {
            value     = module.eks.cluster_certificate_authority_data
            sensitive = true
          }
