provider "aws" {
  region = var.region
}

provider "capt" {
  aws = { region = var.region }
  dns = { route53 = {} }
}

module "vpc" {
  source = "../../modules/vpc"

  name         = var.name
  cluster_name = var.name
}

module "eks" {
  source = "../../modules/eks-control-plane"

  region          = var.region
  cluster_name    = var.name
  vpc_id          = module.vpc.vpc_id
  private_subnets = module.vpc.private_subnets
  karpenter_chart = var.karpenter_chart
}

module "flux" {
  source = "../../modules/flux"

  cluster   = module.eks.cluster
  manifests = var.flux_manifests
}

resource "capt_flux_addon" "podinfo" {
  cluster   = module.eks.cluster
  name      = "podinfo"
  namespace = module.flux.namespace
  chart     = { repository = "oci://ghcr.io/stefanprodan/charts", name = "podinfo", version = "6.x" }
  values    = ["ui: { message: Hello from $${cluster} }"]
  variables = { cluster = module.eks.cluster_name }
}

# The Secret would normally go to a management cluster.
resource "capt_kubeconfig" "this" {
  cluster_name = module.eks.cluster_name
  auth         = { eks = { region = var.region } }
  secret       = { namespace = "default", cluster = module.eks.cluster }
}

resource "capt_dns_record_set" "owner" {
  fqdn   = "${var.name}.${var.dns_zone}"
  type   = "TXT"
  rdata  = ["cluster=${module.eks.cluster_name} endpoint=${module.eks.cluster_endpoint}"]
  strict = true
}
