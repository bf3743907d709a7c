variable "name" {
  description = "Name of the VPC."
  type        = string

  validation {
    condition     = can(regex("^[^{}]{1,200}$", var.name))
    error_message = "name must be 1 to 200 characters and hold no leftover placeholder."
  }
}

variable "cluster_name" {
  description = "Name of the EKS cluster."
  type        = string

  validation {
    condition     = can(regex("^[0-9A-Za-z][0-9A-Za-z_-]{0,99}$", var.cluster_name))
    error_message = "cluster_name must be 1 to 100 letters, digits, hyphens and underscores, and start with a letter or digit."
  }
}

variable "cidr" {
  description = "Address range of the VPC. Each private subnet gets a sixteenth of it, and each public one a 256th."
  type        = string
  default     = "10.0.0.0/16"
  nullable    = false

  validation {
    condition     = can(cidrnetmask(var.cidr)) && can(regex("/(1[6-9]|20)$", var.cidr))
    error_message = "cidr must be an IPv4 range from /16 to /20, such as 10.0.0.0/16."
  }
}

variable "availability_zones" {
  description = "Two or three zones. Default: the region's first three that EKS accepts, as they were at the first apply."
  type        = list(string)
  default     = null

  validation {
    condition     = var.availability_zones == null ? true : contains([2, 3], length(distinct(var.availability_zones)))
    error_message = "availability_zones must name two or three different zones."
  }
}

variable "tags" {
  description = "Tags for every AWS resource."
  type        = map(string)
  default     = { Terraform = "true" }
  nullable    = false
}

variable "nat_gateway_per_zone" {
  description = "Give each zone a NAT gateway of its own, in place of one for all."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_ipv6" {
  description = "Give the VPC and its subnets IPv6 ranges too, and the private ones an outbound-only way to the internet."
  type        = bool
  default     = false
  nullable    = false
}

variable "endpoints" {
  description = "Services to reach without the NAT gateway, such as s3, ecr.api, ecr.dkr and sts. s3 and dynamodb get gateway endpoints, and the rest interface endpoints."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for service in var.endpoints : can(regex("^[a-z0-9][a-z0-9.-]*$", service)) && !startswith(service, "com.")])
    error_message = "endpoints must have short service names such as ecr.api, without com.amazonaws and the region."
  }
}

variable "prevent_replacement" {
  description = "Fail any plan that would replace the VPC or one of its subnets. A destroy works, as does rebuilding what was deleted by hand."
  type        = bool
  default     = true
  nullable    = false
}

variable "flow_logs" {
  description = "Keeps flow logs of the VPC: in an S3 bucket of yours, or else in a new log group with this retention and key."
  type = object({
    traffic_type   = optional(string, "ALL")
    bucket         = optional(object({ arn = string }))
    retention_days = optional(number, 90)
    kms_key_arn    = optional(string)
  })
  default = null

  validation {
    condition     = var.flow_logs == null ? true : contains(["ACCEPT", "REJECT", "ALL"], var.flow_logs.traffic_type)
    error_message = "flow_logs.traffic_type must be ACCEPT, REJECT or ALL."
  }
}
