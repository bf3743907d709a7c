// Package addon is capt_flux_addon.
package addon

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

const (
	typeName             = "capt_flux_addon"
	defaultFluxNamespace = "flux-system"
	defaultFluxInterval  = "10m"
)

func (resourceType) Describe() lifecycle.Description {
	return lifecycle.Description{
		About:        "An add-on that Flux installs: a HelmRelease or Kustomization with its source, in one cluster or in a fleet.",
		AboutID:      "`namespace/name`, which is also the import id.",
		FindsImports: true,
		Attributes: []shared.Attributes{sourceAttributes(), valueAttributes(), {
			"name":      shared.RequiredString("Name of the HelmRelease or Kustomization, and of its source."),
			"namespace": shared.StringOr(defaultFluxNamespace, "Namespace of the Flux objects."),
			"target_namespace": shared.OptionalString("Namespace to install into. It is created if need be. Default: `name`. A change replaces the add-on. " +
				"For a Kustomization, `\"\"` keeps the namespaces in its manifests."),
			"release_name":      shared.OptionalString("Name of the Helm release. Default: `name`, so that a live release of that name is adopted. A change replaces the add-on."),
			"storage_namespace": shared.OptionalString("Namespace of the Helm release's record. Default: `target_namespace`. A change replaces the add-on."),
			"requires":          shared.OptionalStrings("Add-ons of the same kind that must be ready first, as `name` or `namespace/name`."),
			"interval":          shared.StringOr(defaultFluxInterval, "How often Flux reconciles."),
			"upgrade_crds":      shared.OptionalBool("Have Flux overwrite the CRDs of the chart's `crds/`, whoever has made them. With `false` it only creates missing ones. Default: `true`."),
			"suspend":           shared.BoolOr(false, "Stop Flux from reconciling."),
			"wait":              shared.BoolOr(true, "Wait until Flux runs what was asked for, and reports it ready. Not for `suspend` or `resource_set`."),
			"timeout":           shared.CountOr(300, "Seconds to wait for readiness and for the uninstall, both here and in Flux."),
			"drift":             shared.DriftAttribute("Flux's drift detection for the objects of a chart. It is off unless this is set."),
			"take_ownership":    shared.BoolOr(false, "Adopt Flux objects of this name that already exist. It takes once: only switching it on takes back objects that were lost."),
			"cluster":           shared.ClusterAttribute(shared.OwnCluster),
			"resource_set": shared.OptionalObject("Deliver the objects to a fleet by a ClusterResourceSet. `cluster` is then the management cluster.", shared.Attributes{
				"namespace":        shared.OptionalString("Namespace of the Clusters. Default: `default`."),
				"cluster_selector": schema.MapAttribute{Required: true, ElementType: types.StringType, Description: "Labels of the Clusters."},
				"strategy":         shared.OptionalString("`Reconcile` (default) or `ApplyOnce`.", shared.OneOf("Reconcile", "ApplyOnce")),
			}),
			"ready":            shared.ComputedBool("Whether Flux runs what was asked for, and reports it ready. With `resource_set`, only whether the set was applied."),
			"message":          shared.ComputedString("The controller's own message."),
			"applied_revision": shared.ComputedString("The chart version or source revision that Flux last applied."),
			"objects":          shared.ObjectsAttribute(),
		}},
	}
}

func sourceAttributes() shared.Attributes {
	secretRef := shared.OptionalString("Secret in `namespace` with the credentials, in the form that Flux documents.")
	provider := shared.OptionalString("Flux's login provider, such as `aws` for ECR.")
	return shared.Attributes{
		"chart": shared.OptionalObject("A Helm chart. Set this or `kustomization`.", shared.Attributes{
			"repository": shared.RequiredString("URL of an HTTP or OCI repository."),
			"name":       shared.RequiredString("Name of the chart. A change replaces the add-on."),
			"version":    shared.OptionalString("A version or a range. Default: the newest."),
			"secret_ref": secretRef, "provider": provider,
		}),
		"kustomization": shared.OptionalObject("Manifests in Git or in an OCI artifact.", shared.Attributes{
			"url": shared.RequiredString("An `https://`, `ssh://` or `oci://` URL."),
			"ref": shared.OptionalString("A branch, a tag such as `v1.2.3`, a range such as `1.x`, a commit, a digest, or `refs/…`. " +
				"Default: `main` in Git, `latest` in OCI."),
			"path":       shared.OptionalString("Folder of the manifests. Default: the root."),
			"secret_ref": secretRef, "provider": provider,
		}),
	}
}

func valueAttributes() shared.Attributes {
	return shared.Attributes{
		"values":        shared.OptionalStrings("Chart values as YAML texts, with variables in Flux's syntax. Later ones win."),
		"values_object": schema.DynamicAttribute{Optional: true, Description: "Chart values as plain HCL, merged after `values`. Its strings may hold variables."},
		"variables":     shared.OptionalMap("Variables. They win over `variables_from`."),
		"sensitive_variables": schema.MapAttribute{
			Optional: true, Sensitive: true, ElementType: types.StringType, Description: "Variables that reach the cluster only inside a Secret.",
		},
		"variables_from": shared.OptionalObjects("Secrets and ConfigMaps whose keys are variables. Later ones win, and those of a Secret are sensitive.", shared.Attributes{
			"kind":      shared.RequiredString("`Secret` or `ConfigMap`.", shared.OneOf("Secret", "ConfigMap")),
			"name":      shared.RequiredString("Its name."),
			"namespace": shared.OptionalString("Its namespace. Default: the add-on's `namespace`."),
			"optional":  shared.OptionalBool("Go on if it does not exist."),
			"cluster":   shared.ClusterAttribute("The cluster that holds it. Default: the add-on's."),
		}),
	}
}
