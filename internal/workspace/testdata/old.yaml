# Not ours to touch.
apiVersion: v1
kind:   ConfigMap
metadata: {name: untouched}
---
apiVersion: tf.crossplane.io/v1alpha1
kind: Workspace
metadata:
  name: network
  uid: 0a1b2c3d
  finalizers: [finalizer.managedresource.crossplane.io]
  annotations:
    crossplane.io/external-create-pending: "2023-01-01T00:00:00Z"
spec:
  # Kept with its comment.
  forProvider:
    source: Inline
    module: |
      output "group" {
        value = "tf.crossplane.io/v1alpha1"
      }
  providerRef:
    name: legacy
  publishConnectionDetailsTo:
    name: vault
  writeConnectionSecretToRef: {name: network, namespace: default}
status:
  atProvider:
    outputs: {group: old}
---
apiVersion: v1
kind: List
items:
  - apiVersion: tf.crossplane.io/v1alpha1
    kind: ProviderConfig
    metadata:
      name: legacy
    spec:
      credentials: []
      configuration: |
        # backend "s3" {}
        provider "aws" {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: workspace-reader
rules:
  - apiGroups: [tf.crossplane.io]
    resources: [workspaces]
    verbs: [get]
