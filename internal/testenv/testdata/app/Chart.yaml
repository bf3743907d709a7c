apiVersion: v2
name: app
description: Six objects, for tests and benchmarks.
version: 1.0.0
appVersion: "1"
