package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/addon"
)

const (
	defaultFluxNamespace = "flux-system"
	defaultFluxInterval  = "10m"
)

func (addonResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_flux_addon"
}

func (addonResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "An add-on that Flux installs: a HelmRelease or Kustomization with its source, in one cluster or in a fleet."
	resp.Schema.Attributes = withLifecycle("`namespace/name`, which is also the import id.", addonSourceAttributes(), addonValueAttributes(), attributes{
		"name":      requiredString("Name of the HelmRelease or Kustomization, and of its source."),
		"namespace": stringOr(defaultFluxNamespace, "Namespace of the Flux objects."),
		"target_namespace": optionalString("Namespace to install into. It is created if need be. Default: `name`. " +
			"For a Kustomization, `\"\"` keeps the namespaces in its manifests."),
		"release_name":      optionalString("Name of the Helm release. Default: `name`, so that a live release of that name is adopted."),
		"storage_namespace": optionalString("Namespace of the Helm release's record. Default: `target_namespace`."),
		"requires":          optionalStrings("Add-ons of the same kind that must be ready first, as `name` or `namespace/name`."),
		"interval":          stringOr(defaultFluxInterval, "How often Flux reconciles."),
		"suspend":           boolOr(false, "Stop Flux from reconciling."),
		"wait":              boolOr(true, "Wait until Flux reports the current generation ready. Not for `suspend` or `resource_set`."),
		"timeout":           countOr(300, "Seconds to wait, for readiness and for the uninstall."),
		"take_ownership":    boolOr(false, "Adopt Flux objects of this name that already exist."),
		"cluster":           clusterAttribute(ownCluster),
		"resource_set": optionalObject("Deliver the objects to a fleet by a ClusterResourceSet. `cluster` is then the management cluster.", attributes{
			"namespace":        optionalString("Namespace of the Clusters. Default: `default`."),
			"cluster_selector": schema.MapAttribute{Required: true, ElementType: types.StringType, Description: "Labels of the Clusters."},
			"strategy":         optionalString("`Reconcile` (default) or `ApplyOnce`.", oneOf("Reconcile", "ApplyOnce")),
		}),
		"ready":            computedBool("Whether Flux reports the current generation ready. With `resource_set`, only whether the set was applied."),
		"message":          computedString("The controller's own message."),
		"applied_revision": computedString("The chart version or source revision that Flux last applied."),
		"objects":          objectsAttribute(),
	})
}

func addonSourceAttributes() attributes {
	secretRef := optionalString("Secret in `namespace` with the credentials, in the form that Flux documents.")
	provider := optionalString("Flux's login provider, such as `aws` for ECR.")
	return attributes{
		"chart": optionalObject("A Helm chart. Set this or `kustomization`.", attributes{
			"repository": requiredString("URL of an HTTP or OCI repository."),
			"name":       requiredString("Name of the chart."),
			"version":    optionalString("A version or a range. Default: the newest."),
			"secret_ref": secretRef, "provider": provider,
		}),
		"kustomization": optionalObject("Manifests in Git or in an OCI artifact.", attributes{
			"url": requiredString("An `https://`, `ssh://` or `oci://` URL."),
			"ref": optionalString("A branch, a tag such as `v1.2.3`, a range such as `1.x`, a commit, a digest, or `refs/…`. " +
				"Default: `main` in Git, `latest` in OCI."),
			"path":       optionalString("Folder of the manifests. Default: the root."),
			"secret_ref": secretRef, "provider": provider,
		}),
	}
}

func addonValueAttributes() attributes {
	return attributes{
		"values":        optionalStrings("Chart values as YAML texts, with variables in Flux's syntax. Later ones win."),
		"values_object": schema.DynamicAttribute{Optional: true, Description: "Chart values as plain HCL, merged after `values`. Its strings may hold variables."},
		"variables":     optionalMap("Variables. They win over `variables_from`."),
		"sensitive_variables": schema.MapAttribute{
			Optional: true, Sensitive: true, ElementType: types.StringType, Description: "Variables that reach the cluster only inside a Secret.",
		},
		"variables_from": optionalObjects("Secrets and ConfigMaps whose keys are variables. Later ones win, and those of a Secret are sensitive.", attributes{
			"kind":      requiredString("`Secret` or `ConfigMap`.", oneOf("Secret", "ConfigMap")),
			"name":      requiredString("Its name."),
			"namespace": optionalString("Its namespace. Default: the add-on's `namespace`."),
			"optional":  optionalBool("Go on if it does not exist."),
			"cluster":   clusterAttribute("The cluster that holds it. Default: the add-on's."),
		}),
	}
}

type addonModel struct {
	lifecycleModel
	Name               types.String  `tfsdk:"name"`
	Namespace          types.String  `tfsdk:"namespace"`
	TargetNamespace    types.String  `tfsdk:"target_namespace"`
	ReleaseName        types.String  `tfsdk:"release_name"`
	StorageNamespace   types.String  `tfsdk:"storage_namespace"`
	Requires           types.List    `tfsdk:"requires"`
	Interval           types.String  `tfsdk:"interval"`
	Suspend            types.Bool    `tfsdk:"suspend"`
	Wait               types.Bool    `tfsdk:"wait"`
	Timeout            types.Int64   `tfsdk:"timeout"`
	TakeOwnership      types.Bool    `tfsdk:"take_ownership"`
	Cluster            types.Object  `tfsdk:"cluster"`
	ResourceSet        types.Object  `tfsdk:"resource_set"`
	Chart              types.Object  `tfsdk:"chart"`
	Kustomization      types.Object  `tfsdk:"kustomization"`
	Values             types.List    `tfsdk:"values"`
	ValuesObject       types.Dynamic `tfsdk:"values_object"`
	Variables          types.Map     `tfsdk:"variables"`
	SensitiveVariables types.Map     `tfsdk:"sensitive_variables"`
	VariablesFrom      types.List    `tfsdk:"variables_from"`
	Ready              types.Bool    `tfsdk:"ready"`
	Message            types.String  `tfsdk:"message"`
	AppliedRevision    types.String  `tfsdk:"applied_revision"`
	Objects            types.List    `tfsdk:"objects"`
}

func (m *addonModel) id() string { return m.Namespace.ValueString() + "/" + m.Name.ValueString() }

func (m *addonModel) spec(d decoder) addon.Spec {
	name := m.Name.ValueString()
	target := *cmp.Or(m.TargetNamespace.ValueStringPointer(), &name)
	return addon.Spec{
		Name: name, Namespace: m.Namespace.ValueString(), TargetNamespace: target,
		ReleaseName: cmp.Or(m.ReleaseName.ValueString(), name), StorageNamespace: cmp.Or(m.StorageNamespace.ValueString(), target),
		Interval: m.Interval.ValueString(), Suspend: m.Suspend.ValueBool(), Requires: elements[[]string](d, m.Requires),
		Chart: object[addon.Chart](d, m.Chart), Kustomization: object[addon.Kustomization](d, m.Kustomization),
		ResourceSet: object[addon.ResourceSet](d, m.ResourceSet),
		Values:      elements[[]string](d, m.Values), ValuesObject: valuesObject(d, m.ValuesObject),
		Variables: elements[map[string]string](d, m.Variables), SensitiveVariables: elements[map[string]string](d, m.SensitiveVariables),
		VariablesFrom: elements[[]addon.VariableSource](d, m.VariablesFrom),
	}
}

func (m *addonModel) setStatus(status addon.Status) {
	m.Ready, m.Message, m.AppliedRevision = types.BoolValue(status.Ready), types.StringValue(status.Message), types.StringValue(status.Revision)
}

// describeAddon writes an imported add-on to state as a user would write it, with defaults left out.
func describeAddon(d decoder, state *tfsdk.State, spec addon.Spec) {
	set := func(at path.Path, value, fallback string) {
		if value != fallback {
			d.ok(state.SetAttribute(d.ctx, at, value))
		}
	}
	set(path.Root("target_namespace"), spec.TargetNamespace, spec.Name)
	set(path.Root("release_name"), spec.ReleaseName, spec.Name)
	set(path.Root("storage_namespace"), spec.StorageNamespace, spec.TargetNamespace)
	set(path.Root("interval"), spec.Interval, "")
	source, settings := "kustomization", map[string]string{}
	if c := spec.Chart; c != nil {
		source, settings = "chart", map[string]string{"repository": c.Repository, "name": c.Name, "version": c.Version, "secret_ref": c.SecretRef, "provider": c.Provider}
	} else if k := spec.Kustomization; k != nil {
		settings = map[string]string{"url": k.URL, "ref": k.Ref, "path": k.Path, "secret_ref": k.SecretRef, "provider": k.Provider}
	}
	for name, value := range settings {
		set(path.Root(source).AtName(name), value, "")
	}
	d.ok(state.SetAttribute(d.ctx, path.Root("suspend"), spec.Suspend), state.SetAttribute(d.ctx, path.Root("requires"), spec.Requires),
		state.SetAttribute(d.ctx, path.Root("values"), spec.Values))
}
