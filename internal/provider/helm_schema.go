package provider

import (
	"cmp"
	"context"
	"os"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

const helmType = "capt_helm_release_safe"

func (helmResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = helmType
}

func (helmResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "A Helm release whose apply and destroy can always be run again. It takes the attributes of hashicorp/helm's `helm_release`."
	resp.Schema.Attributes = withLifecycle("`namespace/name`, which is also the import id.",
		helmChartAttributes(), helmValueAttributes(), helmFlagAttributes(), helmOutputAttributes(), attributes{
			"name": requiredString("Name of the release."),
			"namespace": schema.StringAttribute{
				Optional: true, Computed: true, Default: stringdefault.StaticString(cmp.Or(os.Getenv("HELM_NAMESPACE"), "default")),
				Validators: []validator.String{isNamespace}, Description: "Namespace of the release. Default: `HELM_NAMESPACE`, else `default`.",
			},
			"cluster": clusterAttribute(ownCluster),
			"drift":   driftAttribute(),
			"hands_off": boolOr(false, "Leaves the release to another tool: nothing is installed, read, upgraded or uninstalled. "+
				"Unlike removing the resource, this hands a live release over in one apply."),
			"timeouts": optionalObject("Limits on whole operations. By default only `timeout` applies.", attributes{
				"create": optionalString("Such as `20m`.", isDuration{}), "read": optionalString("Such as `2m`.", isDuration{}),
				"update": optionalString("Such as `20m`.", isDuration{}), "delete": optionalString("Such as `20m`.", isDuration{}),
			}),
		})
}

func helmChartAttributes() attributes {
	return attributes{
		"chart":      requiredString("A chart's name in `repository`, a path, or an `https://` or `oci://` URL."),
		"repository": optionalString("URL of an HTTP repository or OCI registry, or a folder. Logins to ECR are made in process."),
		"version": schema.StringAttribute{
			Optional: true, Computed: true,
			Description: "A version or a range. Without an exact one, the newest that fits is taken whenever the chart or its values change.",
		},
		"devel":                optionalBool("Without `version`, take pre-releases too."),
		"repository_username":  optionalString("User name for the repository."),
		"repository_password":  sensitiveString("Password for the repository."),
		"repository_ca_file":   optionalString("File with the repository's CA."),
		"repository_cert_file": optionalString("File with a client certificate for the repository."),
		"repository_key_file":  optionalString("File with that certificate's key."),
		"pass_credentials":     boolOr(false, "Send the password to every host that the repository's index points to."),
		"plain_http":           boolOr(false, "Reach an OCI registry without TLS. One on loopback does not need this."),
		"verify":               boolOr(false, "Check the chart's provenance file."),
		"keyring":              optionalString("Public keys for `verify`. Default: `~/.gnupg/pubring.gpg`."),
		"dependency_update":    boolOr(false, "Download the missing dependencies of a local chart."),
		"lint":                 boolOr(false, "Run `helm lint` when planning a change."),
	}
}

func helmValueAttributes() attributes {
	name := requiredString("Path of the value, as in `--set`.")
	kind := optionalString("`auto` (default), `string` or `literal`.", oneOf("", "auto", "string", "literal"))
	return attributes{
		"values":        optionalStrings("Values as YAML texts. Later ones win."),
		"values_object": schema.DynamicAttribute{Optional: true, Description: "Values as plain HCL, merged after `values` and before `set`."},
		"set":           optionalObjects("Single values.", attributes{"name": name, "value": optionalString("The value."), "type": kind}),
		"set_list": optionalObjects("Lists.", attributes{
			"name": name, "value": schema.ListAttribute{Required: true, ElementType: types.StringType, Description: "The items."},
		}),
		"set_sensitive": optionalObjects("Single values that are never shown.", attributes{
			"name": name, "type": kind, "value": schema.StringAttribute{Required: true, Sensitive: true, Description: "The value."},
		}),
		"set_wo": schema.ListNestedAttribute{
			Optional: true, WriteOnly: true, Description: "Single values that are kept out of state. Needs Terraform 1.11.",
			NestedObject: schema.NestedAttributeObject{Attributes: attributes{
				"name":  schema.StringAttribute{Required: true, WriteOnly: true, Description: "Path of the value, as in `--set`."},
				"value": schema.StringAttribute{Required: true, WriteOnly: true, Description: "The value."},
				"type": schema.StringAttribute{
					Optional: true, WriteOnly: true, Description: "`auto` (default) or `string`.", Validators: []validator.String{oneOf("auto", "string")},
				},
			}},
		},
		"set_wo_revision": schema.Int64Attribute{
			Optional: true, Validators: []validator.Int64{int64validator.AtLeast(1)},
			Description: "Change this to send `set_wo` again. Other upgrades keep the values that the release has.",
		},
		"reset_values": boolOr(false, "Overrules `reuse_values`."),
		"reuse_values": boolOr(false, "Merge the values over those of the last revision."),
		"postrender": optionalObject("A program that rewrites the rendered manifest.", attributes{
			"binary_path": requiredString("The program."), "args": optionalStrings("Its arguments."),
		}),
	}
}

func helmFlagAttributes() attributes {
	return attributes{
		"atomic":                     boolOr(false, "Uninstall a failed install and roll back a failed upgrade. Implies `wait`."),
		"cleanup_on_fail":            boolOr(false, "Delete the objects that a failed upgrade created."),
		"create_namespace":           boolOr(false, "Create the namespace if it does not exist. It is never deleted."),
		"description":                optionalString("Description of the revision."),
		"disable_crd_hooks":          boolOr(false, "Has no effect, as in hashicorp/helm."),
		"disable_openapi_validation": boolOr(false, "Has no effect: from Kubernetes 1.27 on, Helm leaves validation to the server."),
		"disable_webhooks":           boolOr(false, "Run none of the chart's hooks."),
		"force_update":               boolOr(false, "Upgrade objects by replacing their content rather than by patching."),
		"max_history":                countOr(0, "Revisions to keep. 0 keeps all."),
		"recreate_pods":              boolOr(false, "Delete the pods on each upgrade."),
		"render_subchart_notes":      boolOr(true, "Include the notes of subcharts."),
		"replace":                    boolOr(false, "Take over a failed release of this name that this provider did not install."),
		"skip_crds":                  boolOr(false, "Leave the chart's `crds/` out."),
		"upgrade_crds":               boolOr(true, "Update the chart's `crds/` with each revision. They are never deleted."),
		"take_ownership":             boolOr(false, "Take over objects that exist and are not the release's."),
		"upgrade_install":            boolOr(false, "Adopt a release of this name that this provider did not install."),
		"timeout":                    countOr(300, "Seconds to wait for hooks, readiness and deletion. A pending release older than this is recovered."),
		"wait":                       boolOr(true, "Wait until the objects are ready. A destroy always waits until they are gone."),
		"wait_for_jobs":              boolOr(false, "With `wait`, also wait for Jobs to complete."),
	}
}

func helmMetadataAttribute() schema.SingleNestedAttribute {
	number := func(description string) schema.Attribute {
		return schema.Int64Attribute{Computed: true, Description: description}
	}
	return schema.SingleNestedAttribute{Computed: true, Description: "The latest revision.", Attributes: attributes{
		"name": computedString("Name of the release."), "namespace": computedString("Its namespace."), "revision": number("Number of the revision."),
		"chart": computedString("Name of the chart."), "version": computedString("Its version."), "app_version": computedString("Its application's version."),
		"first_deployed": number("Unix time of the install."), "last_deployed": number("Unix time of this revision."),
		"notes":  computedString("The chart's notes at the last apply, with secrets hidden."),
		"values": computedString("The values of the last apply as JSON, with secrets hidden."),
	}}
}

func helmOutputAttributes() attributes {
	const unused = "Always null, as in hashicorp/helm without its manifest experiment. See `objects` and `out_of_sync`."
	return attributes{
		"status": schema.StringAttribute{
			Optional: true, Computed: true,
			Description: "Helm's status of the release, or `missing`. It cannot be set; it is optional only so that `ignore_changes` may name it.",
		},
		"metadata":     helmMetadataAttribute(),
		"objects":      objectsAttribute(),
		"chart_digest": computedString("Digest of a local chart's content at the last apply."),
		"manifest":     computedString(unused),
		"resources":    schema.MapAttribute{Computed: true, ElementType: types.StringType, Description: unused},
	}
}
