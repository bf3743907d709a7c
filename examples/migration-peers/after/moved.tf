moved {
  from = kubernetes_namespace_v1.shop
  to   = capt_object.shop
}

moved {
  from = kubernetes_storage_class.fast
  to   = capt_object.fast
}

moved {
  from = kubernetes_secret_v1.database
  to   = capt_object.database
}

moved {
  from = kubernetes_service_account.worker
  to   = capt_object.account
}

moved {
  from = kubernetes_role_v1.worker
  to   = capt_object.role
}

moved {
  from = kubernetes_role_binding_v1.worker
  to   = capt_object.binding
}

moved {
  from = kubernetes_deployment_v1.worker
  to   = capt_object.worker
}

moved {
  from = helm_release.app
  to   = capt_helm_release_safe.app
}
