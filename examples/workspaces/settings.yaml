# CAPT renders a Workspace once, but provider-terraform reads these files on every pass. Make day-2 changes here.
apiVersion: v1
kind: ConfigMap
metadata:
  name: eks-settings
  namespace: default
data:
  control-plane.tfvars: |
    defaults = {
      karpenter_version   = "1.14.1"
      prevent_replacement = true
    }
    clusters = {
      # demo = { kubernetes_version = "1.36" }
    }
  vpc.tfvars: |
    defaults = {
      prevent_replacement = true
    }
    clusters = {}
  kubeconfig.tfvars: |
    # The token lasts 14 minutes. Keep this above the poll interval.
    renew_before = "10m"
    clusters     = {}
