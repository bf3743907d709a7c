data "capt_objects" "nodes" {
  api_version    = "v1"
  kind           = "Node"
  label_selector = "karpenter.sh/nodepool=default"
}

output "nodes" {
  value = [for node in data.capt_objects.nodes.objects : node.metadata.name]
}
