output "namespace" {
  description = "Flux's namespace. An add-on that takes it from here is created after Flux and destroyed before it."
  value       = var.namespace

  depends_on = [capt_helm_release_safe.this, capt_manifests.this, capt_manifests.resource_set]
}
