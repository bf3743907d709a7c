// Package manifests is capt_manifests.
package manifests

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/plain"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// TypeName is the type of capt_manifests.
const TypeName = "capt_manifests"

type model struct {
	lifecycle.Common
	contentModel
	plain.Handling
	Objects       types.List   `tfsdk:"objects"`
	Digest        types.String `tfsdk:"digest"`
	FilesDigest   types.String `tfsdk:"files_digest"`
	DataDeletions types.String `tfsdk:"planned_data_deletions"`
}

// record is the private state of manifests from files, of whose text state has nothing.
type record struct {
	// FilesDigest covers the documents of the last apply, and Digests each of them.
	FilesDigest string          `json:"files_digest,omitempty"`
	Digests     objects.Digests `json:"digests,omitzero"`
	// Baselines tells an edit of an ignored field from drift.
	Baselines objects.Baselines `json:"baselines,omitempty"`
	// RefreshedDigest is that of the documents that the last refresh has read, if those are others.
	RefreshedDigest string `json:"refreshed_digest,omitempty"`
	// Givers stand for the files and folders that had objects.
	Givers []string `json:"givers,omitzero"`
}

// contentModel is what calls for work in the cluster when it changes.
type contentModel struct {
	YAML               types.String `tfsdk:"yaml"`
	Files              types.List   `tfsdk:"files"`
	Kustomization      types.String `tfsdk:"kustomization"`
	RemoteBases        types.Bool   `tfsdk:"remote_bases"`
	Kustomize          types.Object `tfsdk:"kustomize"`
	Variables          types.Map    `tfsdk:"variables"`
	SensitiveVariables types.Map    `tfsdk:"sensitive_variables"`
	Namespace          types.String `tfsdk:"namespace"`
	WaitFor            types.List   `tfsdk:"wait_for"`
	Cluster            types.Object `tfsdk:"cluster"`
	Drift              types.Object `tfsdk:"drift"`
	DeferUnserved      types.Bool   `tfsdk:"defer_unserved"`
	ListObjects        types.Bool   `tfsdk:"list_objects"`
	HandOver           types.List   `tfsdk:"hand_over"`
}

func (resourceType) Describe() lifecycle.Description {
	return lifecycle.Description{
		About:   "Kubernetes objects, kept by server-side apply. A plan needs neither the cluster nor the CRDs.",
		AboutID: "A digest of the objects that it was created with.",
		Attributes: []shared.Attributes{plain.Attributes(), {
			"yaml": shared.OptionalString("Any number of YAML or JSON documents. CRDs and namespaces are applied first, and `deletion_policy` also decides about documents that are removed. " +
				"Wrap it in `sensitive()` if it holds a Secret."),
			"files":         shared.OptionalStrings("In place of `yaml`: paths or globs, with `**`. Of a folder, all YAML and JSON files count. State then holds no text."),
			"kustomization": shared.OptionalString("In place of `yaml`: a folder, built as `kustomize build` does. It runs no plugins.", stringvalidator.LengthAtLeast(1)),
			"remote_bases":  shared.OptionalBool("Lets `kustomization` fetch remote bases and files, in every plan. A repository needs `git`. Default: `false`."),
			"kustomize": shared.OptionalObject("Options for `kustomization`.", shared.Attributes{
				"load_restrictor": shared.OptionalString("`root_only` (default), or `none` to let it name files outside its folder.", shared.OneOf("root_only", "none")),
			}),
			"variables":           shared.OptionalMap("Fills `${name}` into `files` or `kustomization`. Without this and `sensitive_variables`, such text stays as it is."),
			"sensitive_variables": schema.MapAttribute{Optional: true, Sensitive: true, ElementType: types.StringType, Description: "Variables that are never shown."},
			"namespace":           shared.OptionalString("For namespaced objects that name none. Default: `default`.", shared.IsNamespace),
			"wait_for":            shared.WaitForAttribute(true),
			"digest":              shared.ComputedString("With `files` or `kustomization`, a digest of the objects at the last apply. Secrets count by name only."),
			"files_digest": schema.StringAttribute{
				Computed: true, Sensitive: true,
				Description: "With `files` or `kustomization`, a salted digest of all that they hold. It is planned, so Terraform refuses to apply a plan to other files.",
			},
			"defer_unserved": shared.BoolOr(false, "Leave out objects whose CRD is not installed yet, rather than fail. "+
				"The plan stays empty until the CRD is there, and then creates them."),
			"list_objects": shared.OptionalBool("With `false`, `objects` is null, which spares Terraform most of its time in the plan of thousands of objects. Default: `true`."),
			"objects":      shared.ObjectsAttribute(),
			"hand_over":    shared.HandOverAttribute(),

			"planned_data_deletions": lifecycle.DataDeletionsAttribute(),
		}},
	}
}
