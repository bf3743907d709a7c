variable "region" {
  description = "Region of the cluster."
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

variable "cluster_endpoint" {
  description = "URL of the API server."
  type        = string
}

variable "oidc_provider_arn" {
  description = "ARN of the cluster's OIDC provider. The controller gets its role by IRSA, since Fargate has no Pod Identity."
  type        = string

  validation {
    condition     = can(regex("^arn:[^:]+:iam::[0-9]{12}:oidc-provider/.", var.oidc_provider_arn))
    error_message = "oidc_provider_arn must be the ARN of an IAM OIDC provider."
  }
}

variable "kubernetes_version" {
  description = "The cluster's Kubernetes version, which karpenter_version must fit."
  type        = string

  validation {
    condition     = can(regex("^v?1\\.[0-9]+(\\.[0-9]+)?$", var.kubernetes_version))
    error_message = "kubernetes_version must look like 1.35 or v1.35.0."
  }
}

variable "cluster" {
  description = "The way into the cluster, as capt's `cluster` attribute. Default: the EKS cluster of cluster_name and region."
  type        = any
  default     = null
}

variable "install" {
  description = "helm, flux, helm_chart_proxy, or none for the AWS side only. Going from helm to flux or helm_chart_proxy hands the live release over. Going to none removes Karpenter and its nodes."
  type        = string
  default     = "helm"
  nullable    = false

  validation {
    condition     = contains(["helm", "flux", "helm_chart_proxy", "none"], var.install)
    error_message = "Karpenter's install must be helm, flux, helm_chart_proxy or none."
  }
}

variable "namespace" {
  description = "Karpenter's own namespace. Choose it before the first apply."
  type        = string
  default     = "karpenter"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$", var.namespace))
    error_message = "Karpenter's namespace must be at most 63 lower-case letters, digits and hyphens."
  }
}

variable "karpenter_version" {
  description = "Version of Karpenter's chart."
  type        = string
  default     = "1.14.1"
  nullable    = false

  validation {
    condition     = can(regex("^[1-9][0-9]*\\.[0-9]+\\.[0-9]+$", var.karpenter_version))
    error_message = "karpenter_version must be an exact version from 1.0.0 on, such as 1.14.1."
  }
}

variable "chart" {
  description = "Where the chart is, for a mirror."
  type        = object({ repository = optional(string, "oci://public.ecr.aws/karpenter"), name = optional(string, "karpenter") })
  default     = {}
  nullable    = false
}

variable "values" {
  description = "More chart values. settings, serviceAccount and its annotations are merged with the module's; other keys replace them."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = can(keys(var.values))
    error_message = "Karpenter's values must be an object, such as { replicas = 1 }."
  }
}

variable "node_classes" {
  description = "EC2NodeClass specs by name. Each is laid over one with the node role, the discovery tag and bottlerocket@latest. Pin amiSelectorTerms in production."
  type        = any
  default     = { default = {} }
  nullable    = false

  validation {
    condition     = can([for name in keys(var.node_classes) : keys(var.node_classes[name])])
    error_message = "node_classes must map names to EC2NodeClass specs."
  }
}

variable "node_pools" {
  description = "NodePool specs by name. The default pool's nodes are arm64, and Spot where that is to be had. A spec without a nodeClassRef uses the class named default. Removing a pool drains its nodes."
  type        = any
  nullable    = false
  default = {
    default = {
      template = {
        spec = {
          requirements = [
            { key = "karpenter.k8s.aws/instance-category", operator = "In", values = ["c", "m", "r", "g"] },
            { key = "karpenter.k8s.aws/instance-hypervisor", operator = "In", values = ["nitro"] },
            { key = "karpenter.k8s.aws/instance-generation", operator = "Gt", values = ["2"] },
            { key = "kubernetes.io/arch", operator = "In", values = ["arm64"] },
          ]
        }
      }
      limits     = { cpu = 1000 }
      disruption = { consolidationPolicy = "WhenEmptyOrUnderutilized", consolidateAfter = "30s" }
    }
  }

  validation {
    condition     = can([for name in keys(var.node_pools) : var.node_pools[name].template.spec.requirements])
    error_message = "node_pools must map names to NodePool specs, each with template.spec.requirements."
  }
}

variable "helm_chart_proxy" {
  description = "The Cluster's namespace in the provider's cluster, and labels that select that Cluster alone. Default: cluster.x-k8s.io/cluster-name = cluster_name."
  type        = object({ namespace = optional(string, "default"), cluster_selector = optional(map(string)) })
  default     = {}
  nullable    = false

  validation {
    condition     = try(length(var.helm_chart_proxy.cluster_selector), 1) > 0
    error_message = "helm_chart_proxy.cluster_selector must not be empty: it would select every cluster."
  }
}

variable "flux_namespace" {
  description = "Flux's namespace. Pass the flux module's output, so that Flux comes first. Flux needs a Fargate profile or nodes of its own."
  type        = string
  default     = "flux-system"
  nullable    = false
}

variable "flux_drift" {
  description = "With install = flux, the add-on's `drift`. Set it to {} to keep the drift repair that the release has under helm."
  type = object({
    mode   = optional(string)
    ignore = optional(list(object({ kind = optional(string), name = optional(string), paths = optional(list(string)) })))
  })
  default = null
}

variable "drain_timeout" {
  description = "Seconds that a destroy waits for a NodePool's nodes. After half of them, nothing that protects a pod holds it up."
  type        = number
  default     = 900
  nullable    = false
}

variable "create_spot_role" {
  description = "Make sure that the account has the EC2 Spot service-linked role. It is never deleted."
  type        = bool
  default     = true
  nullable    = false
}

variable "adopt_existing" {
  description = "Adopt a live release, EC2NodeClasses and NodePools of these names."
  type        = bool
  default     = false
  nullable    = false
}

variable "tags" {
  description = "Tags for every AWS resource but the instances, which have instance_tags."
  type        = map(string)
  default     = { Terraform = "true" }
  nullable    = false
}

variable "instance_tags" {
  description = "Tags for the instances and their volumes, beside those of each node class. They are in Karpenter's drift hash, so a change rolls its nodes."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = !anytrue([for key in keys(var.instance_tags) : can(regex("^(kubernetes\\.io/cluster/.*|eks:eks-cluster-name|karpenter\\.sh/node(pool|claim)|karpenter\\.k8s\\.aws/ec2nodeclass)$", key))])
    error_message = "instance_tags has a key that Karpenter sets itself, and refuses in an EC2NodeClass. Remove it."
  }
}

variable "strict_adoption" {
  description = "With adopt_existing, refuse to adopt a release, EC2NodeClass or NodePool that is not as these inputs describe it."
  type        = bool
  default     = false
  nullable    = false
}

variable "limit_drain" {
  description = "When this module is destroyed or removed, keep PodDisruptionBudgets and do-not-disrupt pods from holding that up beyond drain_timeout."
  type        = bool
  default     = true
  nullable    = false
}

variable "controller_resources" {
  description = "Requests and limits of the controller. On Fargate, set 1 and 1Gi: a pod without any gets a quarter of a CPU."
  type        = object({ cpu = string, memory = string })
  default     = null
}

variable "node_role_name" {
  description = "Name of the nodes' role. Default: `<cluster_name>-node`, which a cluster of that name in another region has too. Choose it before the first apply."
  type        = string
  default     = null

  validation {
    condition     = var.node_role_name == null ? true : can(regex("^[A-Za-z0-9_+=,.@-]{1,64}$", var.node_role_name))
    error_message = "node_role_name must be 1 to 64 letters, digits and _+=,.@- characters."
  }
}

variable "node_role" {
  description = "An existing role for the nodes, whose policies are yours to attach."
  type        = object({ arn = string })
  default     = null

  validation {
    condition     = var.node_role == null ? true : can(regex("^arn:[^:]+:iam::.+:role/", var.node_role.arn))
    error_message = "node_role.arn must be the ARN of an IAM role."
  }
}

variable "node_policy_arns" {
  description = "More policies for the nodes' role, by a name of your choice."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for arn in var.node_policy_arns : can(regex("^arn:[^:]+:iam::.+:policy/", arn))])
    error_message = "node_policy_arns must map names to the ARNs of IAM policies."
  }
}

variable "permissions_boundary" {
  description = "ARN of the permissions boundary for every role that the module creates."
  type        = string
  default     = null

  validation {
    condition     = var.permissions_boundary == null ? true : can(regex("^arn:[^:]+:iam::.+:policy/", var.permissions_boundary))
    error_message = "permissions_boundary must be the ARN of an IAM policy."
  }
}

variable "attach_cni_policy" {
  description = "Give the nodes' role AmazonEKS_CNI_Policy. Without it the VPC CNI needs a role of its own."
  type        = bool
  default     = true
  nullable    = false
}

variable "flux_upgrades_crds" {
  description = "Let Flux overwrite the chart's CRDs. Switch it off beside Auto Mode, whose NodePool and NodeClaim CRDs are EKS's."
  type        = bool
  default     = true
  nullable    = false
}
