resource "capt_manifests" "team" {
  yaml = <<-EOT
    apiVersion: v1
    kind: Namespace
    metadata: { name: team }
    ---
    apiVersion: v1
    kind: ResourceQuota
    metadata: { name: pods, namespace: team }
    spec:
      hard: { pods: "50" }
  EOT
}
