output "name" {
  description = "Name of the Workspace, for capt_workspace_status. It is available once the Workspace exists."
  value       = capt_manifests.workspace.objects[0].name
}

output "yaml" {
  description = "All the objects, as they are applied."
  value       = "${capt_manifests.support.yaml}---\n${capt_manifests.workspace.yaml}"
}
