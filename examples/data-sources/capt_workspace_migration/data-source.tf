data "capt_workspace_migration" "this" {
  yaml = <<-EOT
    apiVersion: tf.crossplane.io/v1alpha1
    kind: Workspace
    metadata: { name: network }
    spec:
      forProvider: { source: Remote, module: "git::https://git.example.com/network.git" }
  EOT
}

output "migration" {
  description = "The new objects, and what needs a person."
  value       = data.capt_workspace_migration.this
}
