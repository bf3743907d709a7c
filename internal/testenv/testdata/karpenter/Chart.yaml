apiVersion: v2
name: karpenter
description: Stands in for Karpenter's chart. Like it, it has objects outside its own namespace.
version: 1.14.1
