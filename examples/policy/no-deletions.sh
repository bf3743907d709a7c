#!/usr/bin/env bash
# Saves a plan as tfplan, and fails if applying it could delete anything.
set -euo pipefail

export CAPT_PLAN_REPORT=plan-report
rm -rf "$CAPT_PLAN_REPORT"
terraform plan -input=false -out=tfplan "$@"

deletions=$(
  terraform show -json tfplan |
    jq -r '.resource_changes[]? | select(.change.actions | index("delete")) | "\(.address): delete"' || exit
  shopt -s nullglob
  for report in "$CAPT_PLAN_REPORT"/*.json; do
    jq -r '.subject as $subject
      | if .known | not then "\($subject): not known yet"
        else .changes[] | select(.action == "delete" or .action == "recreate") | "\($subject): \(.action) \(.kind) \(.name)" end' "$report" || exit
  done
)

if [[ -n "$deletions" ]]; then
  printf 'This plan could delete:\n%s\n' "$deletions" >&2
  exit 1
fi
