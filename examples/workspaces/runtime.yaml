# Gets the provider into provider-terraform's pod. Name this in the Provider's runtimeConfigRef.
# Terraform looks in terraform/plugins below each folder of XDG_DATA_DIRS, and needs no other setting.
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: provider-terraform
spec:
  serviceAccountTemplate:
    metadata:
      name: provider-terraform
  deploymentTemplate:
    spec:
      selector: {}
      strategy: { type: Recreate }
      template:
        spec:
          # A little more than --timeout.
          terminationGracePeriodSeconds: 2500
          initContainers:
            - name: capt
              image: registry.example.com/terraform-provider-capt:0.2.0
              command: [cp, -R, /plugins/., /opt/capt/terraform/plugins]
              volumeMounts:
                - { name: plugins, mountPath: /opt/capt/terraform/plugins }
          containers:
            - name: package-runtime
              args: [--poll=5m, --timeout=40m, --max-reconcile-rate=10]
              # An apply that is cut off leaves its state locked, so a pod that is to go lets them end first.
              lifecycle:
                preStop:
                  exec:
                    command: [sh, -c, "while pgrep -f '[t]erraform (apply|destroy)'; do sleep 1; done; sleep 1"]
              env:
                - { name: XDG_DATA_DIRS, value: /opt/capt }
              volumeMounts:
                - { name: plugins, mountPath: /opt/capt/terraform/plugins, readOnly: true }
          volumes:
            - { name: plugins, emptyDir: {} }
