terraform import capt_flux_addon.podinfo flux-system/podinfo
