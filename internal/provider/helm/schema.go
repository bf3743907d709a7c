package helm

import (
	"cmp"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// TypeName is the resource's type.
const TypeName = "capt_helm_release_safe"

func (resourceType) Describe() lifecycle.Description {
	return lifecycle.Description{
		About:        "A Helm release whose apply and destroy can always be run again. It takes the attributes of hashicorp/helm's `helm_release`.",
		AboutID:      "`namespace/name`, which is also the import id.",
		FindsImports: true,
		Attributes: []shared.Attributes{chartAttributes(), valueAttributes(), flagAttributes(), outputAttributes(), {
			"name": shared.RequiredString("Name of the release."),
			"namespace": schema.StringAttribute{
				Optional: true, Computed: true, Default: stringdefault.StaticString(cmp.Or(os.Getenv("HELM_NAMESPACE"), "default")),
				Validators: []validator.String{shared.IsNamespace}, Description: "Namespace of the release. Default: `HELM_NAMESPACE`, else `default`.",
			},
			"values_wo": schema.StringAttribute{
				Optional: true, WriteOnly: true, Sensitive: true,
				Description: "Values as a YAML text that is in no plan and no state, merged after `values_sensitive`. Needs Terraform 1.11.",
			},
			"values_wo_revision": shared.RevisionOf("values_wo"),
			"repository_password_wo": schema.StringAttribute{
				Optional: true, WriteOnly: true, Sensitive: true, Description: "In place of `repository_password`, and in no plan and no state. Needs Terraform 1.11.",
			},
			"patches": shared.OptionalObjects("kustomize's patches on what the chart renders, but for hooks and `crds/`. They come before `postrender`.", shared.Attributes{
				"patch": shared.RequiredString("A strategic merge patch, or a list of JSON patch operations, as YAML."),
				"target": shared.OptionalObject("The objects to patch. Default: the one that the patch names.", shared.Attributes{
					"kind": shared.OptionalString("Their kind."), "name": shared.OptionalString("Their name, as a regular expression."),
					"group": shared.OptionalString("Their API group."), "version": shared.OptionalString("Their API version, without the group."),
					"namespace": shared.OptionalString("The namespace that they state."), "label_selector": shared.OptionalString("Such as `app=web`."),
				}),
			}),
			"hand_over": shared.HandOverAttribute(),
			"cluster":   shared.ClusterAttribute(shared.OwnCluster),
			"drift":     shared.DriftAttribute(shared.AboutDrift),
			"hands_off": shared.BoolOr(false, "Leaves the release to another tool: nothing is installed, read, upgraded or uninstalled. "+
				"Unlike removing the resource, this hands a live release over in one apply."),
			"timeouts": shared.OptionalObject("Limits on whole operations. By default only `timeout` applies.", shared.Attributes{
				"create": shared.OptionalString("Such as `20m`.", shared.IsDuration{}), "read": shared.OptionalString("Such as `2m`.", shared.IsDuration{}),
				"update": shared.OptionalString("Such as `20m`.", shared.IsDuration{}), "delete": shared.OptionalString("Such as `20m`.", shared.IsDuration{}),
			}),
		}},
	}
}

func chartAttributes() shared.Attributes {
	return shared.Attributes{
		"chart":      shared.RequiredString("A chart's name in `repository`, a path, or an `https://` or `oci://` URL."),
		"repository": shared.OptionalString("URL of an HTTP repository or OCI registry, or a folder. Logins to ECR are made in process."),
		"version": schema.StringAttribute{
			Optional: true, Computed: true,
			Description: "A version or a range. Without an exact one, the newest that fits is taken whenever the chart or its values change.",
		},
		"devel":                shared.OptionalBool("Without `version`, take pre-releases too."),
		"repository_username":  shared.OptionalString("User name for the repository."),
		"repository_password":  shared.SensitiveString("Password for the repository."),
		"repository_ca_file":   shared.OptionalString("File with the repository's CA."),
		"repository_cert_file": shared.OptionalString("File with a client certificate for the repository."),
		"repository_key_file":  shared.OptionalString("File with that certificate's key."),
		"pass_credentials":     shared.BoolOr(false, "Send the password to every host that the repository's index points to."),
		"plain_http":           shared.BoolOr(false, "Reach an OCI registry without TLS. One on loopback does not need this."),
		"verify":               shared.BoolOr(false, "Check the chart's provenance file."),
		"keyring":              shared.OptionalString("Public keys for `verify`. Default: `~/.gnupg/pubring.gpg`."),
		"dependency_update":    shared.BoolOr(false, "Download the missing dependencies of a local chart. Its login goes to the host of `repository`, or else to the only host that they have."),
		"lint":                 shared.BoolOr(false, "Run `helm lint` before each revision, and in its plan."),
	}
}

func valueAttributes() shared.Attributes {
	name := shared.RequiredString("Path of the value, as in `--set`.")
	valueType := shared.OptionalString("`auto` (default), `string` or `literal`, as in hashicorp/helm; or `verbatim`, which takes the value as it is, commas and all.",
		shared.OneOf("", "auto", "string", "literal", "verbatim"))
	return shared.Attributes{
		"values": shared.OptionalStrings("Values as YAML texts. Later texts and documents win."),
		"values_sensitive": schema.ListAttribute{
			Optional: true, Sensitive: true, ElementType: types.StringType,
			Description: "Values as YAML texts that are never shown, merged after `values`. Unlike `sensitive()`, it holds under `plan_diff = \"full\"` too.",
		},
		"values_object": schema.DynamicAttribute{Optional: true, Description: "Values as plain HCL, merged after `values` and `values_sensitive`, and before `set`."},
		"set":           shared.OptionalObjects("Single values.", shared.Attributes{"name": name, "value": shared.OptionalString("The value."), "type": valueType}),
		"set_list": shared.OptionalObjects("Lists.", shared.Attributes{
			"name": name, "value": schema.ListAttribute{Required: true, ElementType: types.StringType, Description: "The items."},
		}),
		"set_sensitive": shared.OptionalObjects("Single values that are never shown.", shared.Attributes{
			"name": name, "type": valueType, "value": schema.StringAttribute{Required: true, Sensitive: true, Description: "The value."},
		}),
		"set_wo": schema.ListNestedAttribute{
			Optional: true, WriteOnly: true, Description: "Single values that are kept out of state. Needs Terraform 1.11.",
			NestedObject: schema.NestedAttributeObject{Attributes: shared.Attributes{
				"name":  schema.StringAttribute{Required: true, WriteOnly: true, Description: "Path of the value, as in `--set`."},
				"value": schema.StringAttribute{Required: true, WriteOnly: true, Description: "The value."},
				"type": schema.StringAttribute{
					Optional: true, WriteOnly: true, Description: "`auto` (default), `string` or `verbatim`.",
					Validators: []validator.String{shared.OneOf("auto", "string", "verbatim")},
				},
			}},
		},
		"set_wo_revision":        shared.RevisionOf("set_wo"),
		"skip_schema_validation": shared.OptionalBool("Do not check the values against the chart's `values.schema.json`."),
		"reset_values":           shared.BoolOr(false, "Overrules `reuse_values`."),
		"reuse_values":           shared.BoolOr(false, "Merge the values over those of the last revision."),
		"postrender": shared.OptionalObject("A program that rewrites the rendered manifest.", shared.Attributes{
			"binary_path": shared.RequiredString("The program."), "args": shared.OptionalStrings("Its arguments."),
			"files": shared.OptionalStrings("Paths, globs or folders that it reads, and its own if it is a script. A change to any of them plans an upgrade."),
		}),
	}
}

func flagAttributes() shared.Attributes {
	return shared.Attributes{
		"atomic":                     shared.BoolOr(false, "Uninstall a failed install and roll back a failed upgrade. Implies `wait`."),
		"cleanup_on_fail":            shared.BoolOr(false, "Delete the objects that a failed upgrade created."),
		"create_namespace":           shared.BoolOr(false, "Create the namespace if it does not exist. It is never deleted."),
		"description":                shared.OptionalString("Description of the revision."),
		"disable_crd_hooks":          shared.BoolOr(false, "Has no effect, as in hashicorp/helm."),
		"disable_openapi_validation": shared.BoolOr(false, "Has no effect: from Kubernetes 1.27 on, Helm leaves validation to the server."),
		"disable_webhooks":           shared.BoolOr(false, "Run none of the chart's hooks."),
		"force_update":               shared.BoolOr(false, "Upgrade objects by replacing their content rather than by patching."),
		"max_history":                shared.CountOr(0, "Revisions to keep. 0 keeps all."),
		"recreate_pods":              shared.BoolOr(false, "Delete the pods on each upgrade."),
		"render_subchart_notes":      shared.BoolOr(true, "Include the notes of subcharts."),
		"replace":                    shared.BoolOr(false, "Take over a failed release of this name that this provider did not install."),
		"skip_crds":                  shared.BoolOr(false, "Leave the chart's `crds/` out."),
		"upgrade_crds":               shared.BoolOr(true, "Update the chart's `crds/` with each revision. They are never deleted. One that others have written, or that would lose a version or field that this release did not write, is left as it is."),
		"take_ownership":             shared.BoolOr(false, "Take over objects that exist and are not the release's, once."),
		"upgrade_install":            shared.BoolOr(false, "Adopt a release of this name that somebody else holds. It takes once: only switching it on takes back a release that was lost."),
		"strict_adoption":            lifecycle.StrictAdoptionAttribute(),
		"timeout":                    shared.CountOr(300, "Seconds to wait for hooks, readiness and deletion. A pending release older than this is recovered."),
		"wait":                       shared.BoolOr(true, "Wait until the objects are ready. A destroy always waits until they are gone."),
		"wait_for":                   shared.WaitForAttribute(true),
		"wait_for_jobs":              shared.BoolOr(false, "With `wait`, also wait for Jobs to complete."),
	}
}

// metadataAttribute is optional throughout, since Terraform 1.5 crashes on nested attributes that are only computed when
// it generates a configuration. What a configuration says in it is not used.
func metadataAttribute() schema.Attribute {
	text := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, Computed: true, Description: description}
	}
	number := func(description string) schema.Attribute {
		return schema.Int64Attribute{Optional: true, Computed: true, Description: description}
	}
	derived := func(description string) schema.Attribute {
		return schema.StringAttribute{Optional: true, Computed: true, Sensitive: true, Description: description}
	}
	return schema.SingleNestedAttribute{
		Optional: true, Computed: true,
		Description: "The latest revision. It is an output: delete it from a generated configuration.",
		Attributes: shared.Attributes{
			"name":           text("Name of the release."),
			"namespace":      text("Its namespace."),
			"revision":       number("Number of the revision."),
			"chart":          text("Name of the chart."),
			"version":        text("The chart's version."),
			"app_version":    text("The chart's `appVersion`."),
			"first_deployed": number("Unix time of the install."),
			"last_deployed":  number("Unix time of the revision."),
			"notes":          derived("The chart's notes at the last apply, without known secrets."),
			"values":         derived("The values of the last apply as JSON, without known secrets."),
		},
	}
}

func outputAttributes() shared.Attributes {
	const unused = "Always null, as in hashicorp/helm without its manifest experiment. See `objects` and `out_of_sync`."
	return shared.Attributes{
		"status": schema.StringAttribute{
			Optional: true, Computed: true,
			Description: "Helm's status of the release, or `missing`. It is optional only so that `ignore_changes` may name it, and a generated configuration may say `deployed`.",
		},
		"metadata":     metadataAttribute(),
		"objects":      shared.ObjectsAttribute(),
		"chart_digest": shared.ComputedString("Digest of a local chart's content. It is planned, so Terraform refuses to apply a plan to another chart."),
		"files_digest": schema.StringAttribute{Computed: true, Sensitive: true, Description: "The same for `postrender.files`."},
		"planned_deletions": shared.ComputedString("In the plan of an update, the objects that the chart no longer has. " +
			"Terraform refuses to apply that plan if they have become others."),
		"planned_data_deletions": lifecycle.DataDeletionsAttribute(),
		"manifest":               shared.ComputedString(unused),
		"resources":              schema.MapAttribute{Computed: true, ElementType: types.StringType, Description: unused},
	}
}
