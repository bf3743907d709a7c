output "name" {
  description = "Name of the Workspace, for capt_workspace_status. It is available once the Workspace exists."

  # The id is unknown until the Workspace is created, which puts a data source's read off to the apply.
  value = capt_manifests.workspace.id == null ? null : capt_manifests.workspace.objects[0].name
}

output "yaml" {
  description = "All the objects, as they are applied."
  value       = "${capt_manifests.support.yaml}---\n${capt_manifests.workspace.yaml}"
}
