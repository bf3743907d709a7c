name: terraform
on:
  push:
    branches: [main]

concurrency: terraform

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
      - run: terraform init -input=false
      - run: terraform plan -input=false -out=tfplan
        env:
          CAPT_PLAN_REPORT: plan-report
      # A saved plan holds secrets, as state does.
      - uses: actions/upload-artifact@v4
        with: { name: tfplan, path: tfplan, retention-days: 1 }

  apply:
    needs: plan
    # An environment with required reviewers holds this job until somebody has read the plan.
    environment: production
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
      - uses: actions/download-artifact@v4
        with: { name: tfplan }
      - run: terraform init -input=false
      - run: terraform apply -input=false tfplan
