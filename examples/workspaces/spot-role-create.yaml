apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: WorkspaceTemplate
metadata:
  name: spot-role-create
  namespace: default
spec:
  template:
    metadata:
      description: The EC2 Spot role, which may exist already and is never deleted
    spec:
      providerConfigRef:
        name: capt
      forProvider:
        source: Inline
        initArgs: [-upgrade]
        module: |
          resource "capt_service_linked_role" "spot" {
            aws_service_name = "spot.amazonaws.com"
          }

          output "role_arn" { value = capt_service_linked_role.spot.arn }
