apiVersion: v1
kind: ServiceAccount
metadata: { name: operator }
imagePullSecrets: [{ name: registry }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: operator }
spec:
  selector: { matchLabels: { app: operator } }
  template:
    metadata:
      labels: { app: operator }
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      containers: [{ name: operator, image: "registry.invalid/operator:{{ .Chart.AppVersion }}" }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: operator }
webhooks:
  - name: widgets.example.test
    failurePolicy: Ignore
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: { caBundle: Cg==, service: { name: operator, namespace: {{ .Release.Namespace }} } }
    rules: [{ apiGroups: [example.test], apiVersions: [v1], resources: [widgets], operations: [CREATE] }]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: installer
  annotations: { helm.sh/hook: "pre-install,pre-upgrade" }
