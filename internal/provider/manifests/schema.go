// Package manifests is capt_manifests.
package manifests

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

const typeName = "capt_manifests"

type model struct {
	shared.Lifecycle
	contentModel
	Wait               types.Bool  `tfsdk:"wait"`
	Timeout            types.Int64 `tfsdk:"timeout"`
	TakeOwnership      types.Bool  `tfsdk:"take_ownership"`
	StrictAdoption     types.Bool  `tfsdk:"strict_adoption"`
	Foreground         types.Bool  `tfsdk:"foreground_deletion"`
	ForgetsTerminating types.Bool  `tfsdk:"forget_if_terminating"`
	Objects            types.List  `tfsdk:"objects"`
}

// contentModel is what calls for work in the cluster when it changes.
type contentModel struct {
	YAML          types.String `tfsdk:"yaml"`
	Cluster       types.Object `tfsdk:"cluster"`
	Drift         types.Object `tfsdk:"drift"`
	DeferUnserved types.Bool   `tfsdk:"defer_unserved"`
}

// documents is empty, and not nil, for a text that has none.
func (m *model) documents(d shared.Decoder) []*kube.Object {
	documents, err := manifests.Parse(m.YAML.ValueString())
	shared.Report(d.Diags, "", err)
	return append([]*kube.Object{}, documents...)
}

// appliedDocuments reads the text in state, which may be one that a configuration can no longer have.
func (m *model) appliedDocuments() []*kube.Object {
	return append([]*kube.Object{}, manifests.ParseApplied(m.YAML.ValueString())...)
}

func (m *model) setID(d shared.Decoder, documents []*kube.Object) {
	id, err := manifests.NewID(documents)
	shared.Report(d.Diags, "", err)
	m.ID = types.StringValue(id)
}

func wantsOf(documents []*kube.Object) []claims.Want {
	return append([]claims.Want{}, claims.WantsOf(kube.RefsOf(documents))...)
}

func (Resource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = typeName
}

func (Resource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "Kubernetes objects, kept by server-side apply. A plan needs neither the cluster nor the CRDs."
	resp.Schema.Attributes = shared.WithLifecycle("A digest of the objects that it was created with.", shared.Attributes{
		"yaml": shared.RequiredString("Any number of YAML or JSON documents. CRDs and namespaces are applied first, and `deletion_policy` also decides about documents that are removed. " +
			"Wrap it in `sensitive()` if it holds a Secret."),
		"cluster":         shared.ClusterAttribute(shared.OwnCluster),
		"drift":           shared.DriftAttribute(shared.AboutDrift),
		"wait":            shared.BoolOr(true, "Wait until the objects are ready. Either way a destroy waits until they are gone."),
		"timeout":         shared.CountOr(300, "Seconds to wait."),
		"take_ownership":  shared.BoolOr(false, "Adopt objects that already exist. It takes once: only switching it on takes back an object that was lost."),
		"strict_adoption": shared.StrictAdoptionAttribute(),
		"defer_unserved": shared.BoolOr(false, "Leave out objects whose CRD is not installed yet, rather than fail. "+
			"The plan stays empty until the CRD is there, and then creates them."),
		"foreground_deletion":   shared.BoolOr(false, "When deleting an object, also wait for those that it owns, such as a NodePool's nodes."),
		"forget_if_terminating": shared.OptionalBool("Makes a deleted object that a finalizer still holds after `timeout` a warning. It then leaves the state."),
		"objects":               shared.ObjectsAttribute(),
	})
}
