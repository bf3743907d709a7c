# What provider-terraform's service account needs beyond its package's own rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: terraform-state, namespace: upbound-system }
rules:
  - { apiGroups: [""], resources: [secrets], verbs: [get, list, create, update, delete] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: terraform-state, namespace: upbound-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: terraform-state }
subjects:
  - { kind: ServiceAccount, name: provider-terraform, namespace: crossplane-system }
---
# Only for karpenter_install = "helm_chart_proxy".
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: helm-chart-proxies, namespace: default }
rules:
  - { apiGroups: [addons.cluster.x-k8s.io], resources: [helmchartproxies], verbs: [get, create, patch, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: helm-chart-proxies, namespace: default }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: helm-chart-proxies }
subjects:
  - { kind: ServiceAccount, name: provider-terraform, namespace: crossplane-system }
