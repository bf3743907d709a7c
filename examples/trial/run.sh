#!/usr/bin/env bash
# Builds a cluster in the AWS account of your credentials, upgrades it and destroys it. That costs money.
set -euo pipefail
cd "$(dirname "$0")"

export TF_VAR_region=${1:?give a region, such as ap-northeast-1}
export TF_VAR_kubernetes_version=1.34
terraform=${TERRAFORM:-terraform}

settle() {
  "$terraform" apply -auto-approve -input=false
  "$terraform" plan -detailed-exitcode -input=false
}

destroy() {
  "$terraform" destroy -auto-approve -input=false
}

"$terraform" init -input=false
# A step that fails must not leave a cluster running.
trap destroy EXIT
settle
TF_VAR_kubernetes_version=1.35
settle
trap - EXIT
destroy
echo "The trial has passed, and its cluster is gone."
