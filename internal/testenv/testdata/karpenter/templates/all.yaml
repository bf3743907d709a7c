apiVersion: v1
kind: ServiceAccount
metadata:
  name: karpenter
  annotations: {{ toJson .Values.serviceAccount.annotations }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: karpenter
rules:
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: karpenter
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: karpenter }
subjects:
  - { kind: ServiceAccount, name: karpenter, namespace: {{ .Release.Namespace }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: karpenter-dns
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: karpenter
spec:
  selector:
    matchLabels: { app: karpenter }
  template:
    metadata:
      labels: { app: karpenter }
    spec:
      serviceAccountName: karpenter
      dnsPolicy: {{ .Values.dnsPolicy }}
      containers:
        - name: controller
          image: registry.invalid/karpenter:{{ .Chart.Version }}
          env:
            - { name: CLUSTER_NAME, value: {{ required "settings.clusterName is required" .Values.settings.clusterName | quote }} }
            - { name: INTERRUPTION_QUEUE, value: {{ quote .Values.settings.interruptionQueue }} }
