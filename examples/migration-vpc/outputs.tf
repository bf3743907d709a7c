output "vpc_id" {
  description = "As in the upstream template."
  value       = module.vpc.vpc_id
}

output "private_subnets" {
  description = "As in the upstream template."
  value       = module.vpc.private_subnets
}

output "public_subnets" {
  description = "As in the upstream template."
  value       = module.vpc.public_subnets
}

output "vpc_config" {
  description = "As in the upstream template."
  value       = module.vpc.vpc_config
  sensitive   = true
}
