# Give aws_eks_cluster a depends_on for this, and this one for the subnets.
resource "capt_cluster_cleanup" "this" {
  cluster_name = "demo"
  vpc_id       = "vpc-0123456789abcdef0"
}
