variable "region" {
  description = "Region of the cluster. It must be that of the aws provider."
  type        = string

  validation {
    condition     = can(regex("^[a-z]{2,4}(-[a-z]+)+-[0-9]+$", var.region))
    error_message = "region must be an AWS region such as ap-northeast-1. A leftover placeholder means that the CAPTControlPlane sets no region."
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

variable "kubernetes_version" {
  description = "Kubernetes version, as 1.35 or v1.35.0. EKS upgrades one minor version at a time."
  type        = string
  default     = "1.35"
  nullable    = false

  validation {
    condition     = can(regex("^v?1\\.[0-9]+(\\.[0-9]+)?$", var.kubernetes_version))
    error_message = "kubernetes_version must look like 1.35 or v1.35.0."
  }
}

variable "rollback_to_version" {
  description = "Lets kubernetes_version go down to this one, the minor version before the running one. EKS allows that for seven days after an upgrade."
  type        = string
  default     = null

  validation {
    condition     = var.rollback_to_version == null ? true : can(regex("^v?1\\.[0-9]+(\\.[0-9]+)?$", var.rollback_to_version))
    error_message = "rollback_to_version must look like 1.35 or v1.35.0."
  }
}

variable "force_update_version" {
  description = "Change the control plane's version although EKS's insights warn against it. A rollback needs this while nodes or Fargate pods have the newer kubelet."
  type        = bool
  default     = null
}

variable "vpc_id" {
  description = "Id of the VPC that holds private_subnets."
  type        = string

  validation {
    condition     = startswith(var.vpc_id, "vpc-")
    error_message = "vpc_id must be the id of a VPC, such as vpc-0123456789abcdef0."
  }
}

variable "private_subnets" {
  description = "Ids of private subnets, in at least two zones."
  type        = list(string)

  validation {
    condition     = length(var.private_subnets) >= 2
    error_message = "private_subnets must have at least two subnets, as EKS demands."
  }
}

variable "log_retention_days" {
  description = "Days to keep the control plane's logs."
  type        = number
  default     = 90
  nullable    = false
}

variable "cloudwatch_log_group_kms_key_id" {
  description = "ARN of a key for the control plane's logs. Its policy must let CloudWatch Logs use it."
  type        = string
  default     = null
}

variable "prevent_replacement" {
  description = "Fail any plan that would replace the cluster, its key or a node group. A destroy works, as does rebuilding what was deleted by hand."
  type        = bool
  default     = true
  nullable    = false
}

variable "allow_disruption" {
  description = "Edits to apply although they stop workloads, by the name that their refusal gives, such as auto_mode or node_groups.small. Take a name out again afterwards."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "adopt_existing" {
  description = "For a cluster that the upstream template built: keep its extra IAM policy, and adopt its Karpenter release, EC2NodeClass and NodePool. Leave it set afterwards."
  type        = bool
  default     = false
  nullable    = false
}

variable "tags" {
  description = "Tags for every AWS resource but Karpenter's instances, which have karpenter_instance_tags. A change rolls the node groups."
  type        = map(string)
  default     = { Terraform = "true" }
  nullable    = false
}

variable "strict_adoption" {
  description = "With adopt_existing, refuse to adopt a release, EC2NodeClass or NodePool that is not as these inputs describe it."
  type        = bool
  default     = false
  nullable    = false
}

variable "log_types" {
  description = "The control plane's logs to keep."
  type        = set(string)
  default     = ["api", "audit", "authenticator"]
  nullable    = false

  validation {
    condition     = length(setsubtract(var.log_types, ["api", "audit", "authenticator", "controllerManager", "scheduler"])) == 0
    error_message = "log_types may have only api, audit, authenticator, controllerManager and scheduler."
  }
}

variable "kms_key" {
  description = "An existing key for the cluster's Secrets. Choose it before the first apply: EKS cannot change a key, so any later edit is refused."
  type        = object({ arn = string })
  default     = null

  validation {
    condition     = var.kms_key == null ? true : can(regex("^arn:[^:]+:kms:.+:key/", var.kms_key.arn))
    error_message = "kms_key.arn must be the ARN of a KMS key, not of an alias."
  }
}

variable "support_type" {
  description = "The upgrade policy: STANDARD has EKS upgrade the cluster when standard support ends, and EXTENDED pays to stay. Default: EKS's."
  type        = string
  default     = null

  validation {
    condition     = var.support_type == null ? true : contains(["STANDARD", "EXTENDED"], var.support_type)
    error_message = "support_type must be STANDARD or EXTENDED."
  }
}

variable "deletion_protection" {
  description = "EKS's deletion protection. While it is on, a destroy fails before anything goes. Default: left as it is."
  type        = bool
  default     = null
}

variable "zonal_shift" {
  description = "Lets Application Recovery Controller shift traffic away from an impaired zone. Default: left as it is."
  type        = bool
  default     = null
}

variable "cleanup" {
  description = "Settings of the capt_cluster_cleanup that deletes what the cluster's controllers leave in AWS."
  type = object({
    enabled        = optional(bool, true)
    delete_volumes = optional(bool)
    keep_tag       = optional(string)
    dry_run        = optional(bool)
    timeout        = optional(number)
  })
  default  = {}
  nullable = false
}
