data "capt_workspace_status" "vpc" {
  name = "demo-vpc"
  wait = true
}

output "subnets" {
  description = "A list, as it is in the Workspace."
  value       = data.capt_workspace_status.vpc.at_provider.outputs.private_subnets
}
