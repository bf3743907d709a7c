apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  currency: EUR
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: importer
