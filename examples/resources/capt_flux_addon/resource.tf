resource "capt_flux_addon" "podinfo" {
  name     = "podinfo"
  chart    = { repository = "oci://ghcr.io/stefanprodan/charts", name = "podinfo", version = "6.x" }
  requires = ["cert-manager"]

  # In HCL, $${name} gives Flux's ${name}.
  values = [<<-EOT
    replicaCount: $${replicas:=1}
    ui:
      message: Hello from $${cluster_name}
  EOT
  ]
  variables      = { replicas = "2" }
  variables_from = [{ kind = "Secret", name = "demo-eks-connection", namespace = "default" }]
}
