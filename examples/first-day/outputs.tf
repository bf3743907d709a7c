output "services" {
  description = "The ports of each Service in the team's namespace."
  value       = { for service in data.capt_objects.services.objects : service.metadata.name => service.spec.ports[*].port }
}
