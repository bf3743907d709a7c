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
        module: |
          variable "name" { type = string }
          variable "cluster_name" { type = string }

          module "vpc" {
            source       = "git::https://github.com/capt-project/terraform-provider-capt.git//modules/vpc?ref=v0.2.0"
            name         = var.name
            cluster_name = var.cluster_name
          }

          output "vpc_id" { value = module.vpc.vpc_id }
          output "private_subnets" { value = module.vpc.private_subnets }
          output "public_subnets" { value = module.vpc.public_subnets }
          output "vpc_config" {
            value     = module.vpc.vpc_config
            sensitive = true
          }
