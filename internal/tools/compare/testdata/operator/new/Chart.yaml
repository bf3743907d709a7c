apiVersion: v2
name: operator
version: 1.1.0
appVersion: 1.1.0
