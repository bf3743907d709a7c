apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: WorkspaceTemplate
metadata:
  name: spot-role-check
  namespace: default
spec:
  template:
    metadata:
      description: Whether the account has the EC2 Spot role
    spec:
      providerConfigRef:
        name: capt-aws
      forProvider:
        source: Inline
        initArgs: [-upgrade]
        module: |
          data "aws_iam_roles" "spot" {
            path_prefix = "/aws-service-role/spot.amazonaws.com/"
          }

          output "role_exists" { value = length(data.aws_iam_roles.spot.arns) > 0 }
