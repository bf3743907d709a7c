resource "capt_patch" "aws_auth" {
  yaml = yamlencode({
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "aws-auth", namespace = "kube-system" }
    data       = { mapUsers = yamlencode([{ userarn = "arn:aws:iam::111122223333:user/deploy", username = "deploy", groups = ["deployers"] }]) }
  })
}
