package manifests

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Patch is capt_patch.
type Patch struct{ *shared.Services }

const patchType = "capt_patch"

type patchModel struct {
	shared.Lifecycle
	patchContent
	Timeout types.Int64 `tfsdk:"timeout"`
}

// patchContent is what calls for work in the cluster when it changes.
type patchContent struct {
	YAML    types.String `tfsdk:"yaml"`
	Cluster types.Object `tfsdk:"cluster"`
	Drift   types.Object `tfsdk:"drift"`
	WaitFor types.List   `tfsdk:"wait_for"`
}

func (Patch) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = patchType
}

func (Patch) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "Some fields of an object that somebody else owns. It waits for the object, and never creates or deletes it. " +
		"Removing a field, or a destroy, restores what was there before, unless somebody has changed it since."
	resp.Schema.Attributes = shared.WithLifecycle("The object's kind and name.", shared.Attributes{
		"yaml": shared.RequiredString("One document with `apiVersion`, `kind`, the object's name, and the fields. Maps merge, and so do lists whose items have " +
			"a `name` or another key. Any other list is replaced, and `null` removes a field. Wrap it in `sensitive()` if it holds a secret."),
		"cluster":  shared.ClusterAttribute(shared.OwnCluster),
		"drift":    shared.DriftAttribute("What to do about fields that were changed in the cluster."),
		"wait_for": shared.WaitForAttribute(false),
		"timeout":  shared.CountOr(300, "Seconds to wait for the object, and for `wait_for`."),
	})
}

func (r Patch) target(d shared.Decoder, m *patchModel, private *shared.Private) *shared.Target {
	t := r.NewTarget(d, &m.Lifecycle, m.Cluster, private)
	t.Type, t.Subject = patchType, "Patch"
	return t
}

// intent wants nothing of no object while the YAML is not known, or is refused.
func (m *patchModel) intent(t *shared.Target) objects.Patch {
	patch := objects.Patch{
		Holder: t.Holder(), Want: kube.NewObject(kube.Ref{}, nil), Ledger: t.Private.Ledger, Policy: m.Policy(),
		Drift: shared.DriftPolicy(t.Decoder, m.Drift), Peers: t.Run.Peers(), Timeout: shared.Seconds(m.Timeout),
	}
	if m.YAML.IsNull() || m.YAML.IsUnknown() {
		return patch
	}
	if want, err := manifests.ParsePatch(m.YAML.ValueString()); !t.Report(err) {
		patch.Want = want
	}
	return patch
}

// undoing returns the patch that restores the object that was last written to, which after a failure is not the model's.
func (m *patchModel) undoing(t *shared.Target) objects.Patch {
	patch := m.intent(t).Undoing()
	if t.Private.Patched != (kube.Ref{}) {
		patch.Want = kube.NewObject(t.Private.Patched, nil)
	}
	return patch
}

func isSameObject(a, b objects.Patch) bool {
	return len(objects.Dropped([]kube.Ref{kube.RefOf(a.Want)}, []*kube.Object{b.Want})) == 0 ||
		len(objects.Dropped([]kube.Ref{kube.RefOf(b.Want)}, []*kube.Object{a.Want})) == 0
}

func runPatch(ctx context.Context, cluster *kube.Cluster, t *shared.Target, patch objects.Patch) (objects.PatchResult, error) {
	patch.Ledger = t.Private.Ledger
	result, err := patch.Apply(ctx, cluster)
	if t.Warn(result.Warnings...); result.Sent {
		t.Private.Ledger, t.Private.Patched = result.Ledger, kube.RefOf(patch.Want)
	}
	return result, err
}

// apply writes the fields and waits. A create then notes on the object that it has finished.
func (m *patchModel) apply(ctx context.Context, cluster *kube.Cluster, t *shared.Target, patch objects.Patch) error {
	result, err := runPatch(ctx, cluster, t, patch)
	if err == nil {
		err = shared.Expectations(t.Decoder, m.WaitFor).Await(ctx, cluster, []kube.Ref{result.Ref}, patch.Timeout)
	}
	if err == nil && patch.Holder.Unfinished {
		patch.Holder.Unfinished = false
		_, err = runPatch(ctx, cluster, t, patch)
	}
	return err
}

func (r Patch) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[patchModel](d, req.Plan)
	t := r.target(d, m, &shared.Private{})
	wants := patchWants(m.intent(t))
	inherited := t.StartCreate(wants)
	t.TakePreview(wants)
	patch := m.intent(t)
	m.ID = types.StringValue(kube.RefOf(patch.Want).String())
	applied := t.Apply(resp.Private, func(ctx context.Context, cluster *kube.Cluster) error { return m.apply(ctx, cluster, t, patch) })
	// A failure keeps what a destroy must restore.
	if applied || t.Private.Patched != (kube.Ref{}) || len(inherited) > 0 {
		shared.SetState(d, &resp.State, m)
	}
}

func (r Patch) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m, prior, private := shared.Get[patchModel](d, req.Plan), shared.Get[patchModel](d, req.State), shared.LoadPrivate(d, req.Private)
	if !patchHasWork(m, prior, private) && shared.SaveIfNoWork(req, resp) {
		return
	}
	t, before := r.target(d, m, private), r.target(d, prior, private)
	wants := patchWants(m.intent(t))
	t.StartUpdate(before, wants)
	t.TakePreview(wants)
	patch, undo := m.intent(t), m.undoing(t)
	m.ID = types.StringValue(kube.RefOf(patch.Want).String())
	if !t.Apply(resp.Private, func(ctx context.Context, cluster *kube.Cluster) error {
		if !isSameObject(patch, undo) {
			if _, err := runPatch(ctx, cluster, t, undo); err != nil {
				return err
			}
		}
		return m.apply(ctx, cluster, t, patch)
	}) {
		prior.KeepAfterFailure(&m.Lifecycle)
		m = prior
	}
	shared.SetState(d, &resp.State, m)
}

func (r Patch) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[patchModel](d, req.State)
	t := r.target(d, m, shared.LoadPrivate(d, req.Private))
	patch := m.intent(t)
	var checked objects.PatchResult
	if d.OK() && t.Refresh(resp, shared.RefreshTime(patch.Timeout), func(ctx context.Context, cluster *kube.Cluster) (err error) {
		checked, err = patch.Check(ctx, cluster)
		return err
	}) {
		t.WarnOfDrift(checked.Drifted)
		m.OutOfSync = shared.StringList(checked.Faults)
		d.OK(resp.State.Set(ctx, m))
	}
}

func (r Patch) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[patchModel](d, req.State)
	t := r.target(d, m, shared.LoadPrivate(d, req.Private))
	t.Destroy(req.Private, m.intent(t).Fields(), func(ctx context.Context, cluster *kube.Cluster) error {
		_, err := runPatch(ctx, cluster, t, m.undoing(t))
		return err
	})
}
