variable "name" {
  description = "Name of the profile."
  type        = string
}

variable "cluster_name" {
  description = "Name of the cluster. The profile is created once this is available."
  type        = string
}

variable "partition" {
  description = "AWS partition."
  type        = string
}

variable "source_arn" {
  description = "Pattern of the profiles' ARNs that may use the role."
  type        = string
}

variable "subnet_ids" {
  description = "Private subnets for the pods."
  type        = list(string)
}

variable "selectors" {
  description = "Pods to run on Fargate."
  type        = list(object({ namespace = string, labels = map(string) }))
}

variable "tags" {
  description = "Tags for the profile and its role."
  type        = map(string)
}

variable "permissions_boundary" {
  description = "ARN of the role's permissions boundary, or null."
  type        = string
}

variable "policy_arns" {
  description = "More policies for the role, by name."
  type        = map(string)
}
