apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: WorkspaceTemplate
metadata:
  name: eks-kubeconfig-template
  namespace: default
spec:
  template:
    metadata:
      description: A kubeconfig that each poll renews when it is due
    spec:
      providerConfigRef:
        name: capt
      writeConnectionSecretToRef:
        name: ${cluster_name}-outputs-kubeconfig
        namespace: default
      forProvider:
        source: Inline
        initArgs: [-upgrade]
        vars:
          - { key: cluster_name, value: "${cluster_name}" }
          - { key: region, value: "${region}" }
          - { key: cluster_endpoint, value: "${cluster_endpoint}" }
          - { key: cluster_certificate_authority_data, value: "${cluster_certificate_authority_data}" }
        varFiles:
          - source: ConfigMapKey
            format: HCL
            configMapKeyRef: { namespace: default, name: eks-settings, key: kubeconfig.tfvars }
        module: |
          variable "cluster_name" { type = string }
          variable "region" { type = string }
          variable "cluster_endpoint" { type = string }
          variable "cluster_certificate_authority_data" { type = string }
          variable "renew_before" { default = null }
          variable "clusters" { default = {} }
          variable "defaults" { default = {} }

          locals {
            known = [
              "role_arn", "renew_before", "secret",
            ]
            settings = merge({ for key in local.known : key => null }, { renew_before = var.renew_before }, var.defaults, try(var.clusters[var.cluster_name], {}))
            unknown  = setsubtract(keys(local.settings), local.known)
          }

          module "kubeconfig" {
            source                             = "git::https://github.com/capt-project/terraform-provider-capt.git//modules/eks-kubeconfig?ref=v0.2.0"
            cluster_name                       = var.cluster_name
            region                             = var.region
            cluster_endpoint                   = var.cluster_endpoint
            cluster_certificate_authority_data = var.cluster_certificate_authority_data
            role_arn                           = local.settings.role_arn
            renew_before                       = local.settings.renew_before
            secret                             = local.settings.secret
          }

          output "kubeconfig" {
            value     = module.kubeconfig.kubeconfig
            sensitive = true
            precondition {
              condition     = length(local.unknown) == 0
              error_message = "eks-settings has keys that this module does not know: ${join(", ", local.unknown)}. Correct or remove them."
            }
          }
