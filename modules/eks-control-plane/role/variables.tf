variable "name" {
  description = "Start of the role's name."
  type        = string
}

variable "trust" {
  description = "The one statement of its trust policy, as JSON."
  type        = string
}

variable "policy_arns" {
  description = "Policies to attach, by name."
  type        = map(string)
}

variable "policies" {
  description = "Inline policies, as JSON."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "permissions_boundary" {
  description = "ARN of its permissions boundary, or null."
  type        = string
}

variable "tags" {
  description = "Tags for the role."
  type        = map(string)
}
