namespace: shop
resources: [namespace.yaml]
configMapGenerator:
  - name: settings
    literals: [currency=EUR]
