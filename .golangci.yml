version: "2"

run:
  timeout: 20m
  build-tags: [e2e]

formatters:
  enable: [gofmt]

linters:
  enable: [bodyclose, depguard, errorlint, forbidigo, funlen, misspell, unconvert]
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - { pattern: '^(kube|objects)\.Cluster\.Delete$', msg: every DELETE passes objects/gate.go }
    funlen:
      lines: 65
      statements: -1
    errcheck:
      exclude-functions: [fmt.Fprintf]
    depguard:
      rules:
        terraform-only-in-provider:
          files: ["**/internal/**", "!**/internal/provider/**", "!**/internal/acceptance/**", "!**/internal/testenv/harness/**"]
          list-mode: lax
          allow: [github.com/hashicorp/terraform-plugin-log]
          deny:
            - { pkg: github.com/hashicorp/terraform-plugin, desc: only internal/provider speaks to Terraform }
            - { pkg: github.com/capt-project/terraform-provider-capt/internal/provider, desc: imports run from provider to the features }
        helm-only-behind-its-adapters:
          files: ["$all", "!**/internal/helm/engine/**", "!**/internal/helm/chart/**"]
          deny:
            - { pkg: helm.sh/helm, desc: only internal/helm/chart and internal/helm/engine import Helm }
        no-features-in-objects:
          list-mode: lax
          files: ["**/internal/objects/**", "**/internal/plan/claims/**", "**/internal/helm/chart/**"]
          allow:
            - github.com/capt-project/terraform-provider-capt/internal/input
            - github.com/capt-project/terraform-provider-capt/internal/installers
            - github.com/capt-project/terraform-provider-capt/internal/kube
            - github.com/capt-project/terraform-provider-capt/internal/memo
            - github.com/capt-project/terraform-provider-capt/internal/objects
            - github.com/capt-project/terraform-provider-capt/internal/testenv
            - github.com/capt-project/terraform-provider-capt/internal/redact
          deny:
            - { pkg: github.com/capt-project/terraform-provider-capt/internal, desc: imports run from the features to objects and on to kube }
        no-features-in-foundations:
          list-mode: lax
          files: ["**/internal/kube/**", "**/internal/aws/eks/**", "**/internal/input/**", "**/internal/memo/**", "**/internal/redact/**"]
          allow:
            - github.com/capt-project/terraform-provider-capt/internal/aws/eks
            - github.com/capt-project/terraform-provider-capt/internal/input
            - github.com/capt-project/terraform-provider-capt/internal/memo
            - github.com/capt-project/terraform-provider-capt/internal/redact
          deny:
            - { pkg: github.com/capt-project/terraform-provider-capt/internal, desc: imports run from the features to kube and eks }
        no-test-servers-in-the-product:
          files: ["!$test", "!**/internal/acceptance/**", "!**/internal/testenv/**", "!**/internal/tools/**"]
          deny:
            - { pkg: github.com/capt-project/terraform-provider-capt/internal/testenv, desc: testenv is for tests }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: internal/testenv/, linters: [forbidigo] }
