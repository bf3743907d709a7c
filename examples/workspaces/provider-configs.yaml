# The backend is the upstream ProviderConfig's, so that an existing Workspace finds its state.
apiVersion: tf.upbound.io/v1beta1
kind: ProviderConfig
metadata:
  name: capt-aws
spec:
  # With the shared cache, each init waits for every running apply, and a kubeconfig would expire meanwhile.
  pluginCache: false
  credentials:
    - filename: aws-creds.ini
      source: Secret
      secretRef: { namespace: crossplane-system, name: aws-creds, key: credentials }
  configuration: |
    terraform {
      required_providers {
        capt = { source = "capt-project/capt", version = "0.2.0" }
        aws  = { source = "hashicorp/aws", version = "~> 5.100" }
      }
      backend "kubernetes" {
        secret_suffix     = "aws-provider-eks"
        namespace         = "upbound-system"
        in_cluster_config = true
      }
    }

    provider "capt" {
      cluster = { in_cluster = true }
      aws     = { shared_credentials_files = ["aws-creds.ini"] }
    }

    # This must be the region of the clusters. Copy the ProviderConfig for another.
    provider "aws" {
      region                   = "ap-northeast-1"
      shared_credentials_files = ["aws-creds.ini"]
    }
---
# For Workspaces that need no hashicorp/aws, which is slow to install and to start.
apiVersion: tf.upbound.io/v1beta1
kind: ProviderConfig
metadata:
  name: capt
spec:
  # With the shared cache, each init waits for every running apply, and a kubeconfig would expire meanwhile.
  pluginCache: false
  credentials:
    - filename: aws-creds.ini
      source: Secret
      secretRef: { namespace: crossplane-system, name: aws-creds, key: credentials }
  configuration: |
    terraform {
      required_providers {
        capt = { source = "capt-project/capt", version = "0.2.0" }
      }
      backend "kubernetes" {
        secret_suffix     = "aws-provider-eks"
        namespace         = "upbound-system"
        in_cluster_config = true
      }
    }

    provider "capt" {
      cluster = { in_cluster = true }
      aws     = { shared_credentials_files = ["aws-creds.ini"] }
    }
