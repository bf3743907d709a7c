apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: WorkspaceTemplate
metadata:
  name: vpc-template
  namespace: default
spec:
  template:
    metadata:
      description: A VPC for one cluster
    spec:
      providerConfigRef:
        name: capt-aws
      writeConnectionSecretToRef:
        name: ${WORKSPACE_NAME}-vpc-connection
        namespace: default
      forProvider:
        source: Inline
        initArgs: [-upgrade]
        vars:
          - { key: name, value: "${vpc_name}" }
          - { key: cluster_name, value: "${cluster_name}" }
        varFiles:
          - source: ConfigMapKey
            format: HCL
            configMapKeyRef: { namespace: default, name: eks-settings, key: vpc.tfvars }
        module: |
          variable "name" { type = string }
          variable "cluster_name" { type = string }
          variable "clusters" { default = {} }
          variable "defaults" { default = {} }

          locals {
            known = [
              "cidr", "availability_zones", "tags", "nat_gateway_per_zone", "enable_ipv6", "endpoints", "prevent_replacement", "flow_logs",
            ]
            settings = merge({ for key in local.known : key => null }, var.defaults, try(var.clusters[var.cluster_name], {}))
            unknown  = setsubtract(keys(local.settings), local.known)
          }

          module "vpc" {
            source               = "git::https://github.com/capt-project/terraform-provider-capt.git//modules/vpc?ref=v0.2.0"
            name                 = var.name
            cluster_name         = var.cluster_name
            cidr                 = local.settings.cidr
            availability_zones   = local.settings.availability_zones
            tags                 = local.settings.tags
            nat_gateway_per_zone = local.settings.nat_gateway_per_zone
            enable_ipv6          = local.settings.enable_ipv6
            endpoints            = local.settings.endpoints
            prevent_replacement  = local.settings.prevent_replacement
            flow_logs            = local.settings.flow_logs
          }

          output "vpc_id" {
            value = module.vpc.vpc_id
            precondition {
              condition     = length(local.unknown) == 0
              error_message = "eks-settings has keys that this module does not know: ${join(", ", local.unknown)}. Correct or remove them."
            }
          }
          output "private_subnets" { value = module.vpc.private_subnets }
          output "public_subnets" { value = module.vpc.public_subnets }
          output "vpc_config" {
            value     = module.vpc.vpc_config
            sensitive = true
          }
