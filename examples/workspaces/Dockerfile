# Holds the provider for the init container of runtime.yaml. In the checkout, on Linux:
#   make build && docker build -f examples/workspaces/Dockerfile -t <your registry>/terraform-provider-capt:0.2.0 .
FROM busybox:1.37
ARG TARGETARCH
COPY terraform-provider-capt /plugins/registry.terraform.io/capt-project/capt/0.2.0/linux_${TARGETARCH}/terraform-provider-capt_v0.2.0
