// Package patch is capt_patch.
package patch

import (
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

type model struct {
	lifecycle.Common
	contentModel
	Timeout types.Int64 `tfsdk:"timeout"`
}

// contentModel is what calls for work in the cluster when it changes.
type contentModel struct {
	YAML       types.String `tfsdk:"yaml"`
	MergeLists types.Bool   `tfsdk:"merge_lists"`
	Cluster    types.Object `tfsdk:"cluster"`
	Drift      types.Object `tfsdk:"drift"`
	WaitFor    types.List   `tfsdk:"wait_for"`
}

// record is a patch's private state.
type record struct {
	// Ledger is a copy of the one on the object, with the values that only state may have.
	Ledger ledger.Ledger `json:"ledger,omitzero"`
	// Patched is the object that was last written to, which after a failure is not the model's.
	Patched kube.Ref `json:"patched,omitzero"`
}

func (resourceType) Describe() lifecycle.Description {
	return lifecycle.Description{
		About: "Some fields of an object that somebody else owns. It waits for the object, and never creates or deletes it. " +
			"Removing a field, or a destroy, restores what the object's owner wants.",
		AboutID: "The object's kind and name.",
		Attributes: []shared.Attributes{{
			"yaml": shared.RequiredString("One document with `apiVersion`, `kind`, the object's name, and the fields. Maps merge, and so do lists whose items have " +
				"keys in the cluster's schema, or a `name`. Any other list is replaced. `null` removes a field, and `\"$patch\" = \"delete\"` an item. " +
				"Wrap it in `sensitive()` if it holds a secret."),
			"merge_lists": shared.OptionalBool("Add to a list whose items have no keys, such as taints, in place of replacing it. Default: `false`."),
			"cluster":     shared.ClusterAttribute(shared.OwnCluster),
			"drift":       shared.DriftAttribute("What to do about fields that were changed in the cluster."),
			"wait_for":    shared.WaitForAttribute(false),
			"timeout":     shared.CountOr(300, "Seconds to wait for the object, and for `wait_for`."),
		}},
	}
}
