variable "name" {
  description = "Name of the VPC."
  type        = string
}

variable "cluster_name" {
  description = "Name of the cluster."
  type        = string
}

variable "cidr" {
  description = "The VPC's range, if the template's was edited."
  type        = string
  default     = null
}

variable "availability_zones" {
  description = "The VPC's zones, if the template's were edited."
  type        = list(string)
  default     = null
}

variable "nat_gateway_per_zone" {
  description = "Whether the template had single_nat_gateway = false."
  type        = bool
  default     = null
}

variable "tags" {
  description = "The tags that the resources have now."
  type        = map(string)
  default     = null
}
