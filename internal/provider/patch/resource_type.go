package patch

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	fieldpatch "github.com/capt-project/terraform-provider-capt/internal/objects/patch"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// New returns capt_patch.
func New(services *shared.Services) resource.Resource {
	return lifecycle.New(services, "capt_patch", resourceType{})
}

type resourceType struct{}

type instance = lifecycle.Instance[model, record]

func (resourceType) Validate(d shared.Decoder, m *model) {
	if m.YAML.IsUnknown() || m.YAML.IsNull() {
		return
	}
	want, err := manifests.ParsePatch(m.YAML.ValueString())
	if err == nil {
		err = shared.Expectations(d, m.WaitFor).CheckAgainst([]kube.Ref{kube.RefOf(want)})
	}
	shared.Report(d.Diags, "", err)
}

func (resourceType) Outline(_ shared.Decoder, m *model) lifecycle.Outline {
	return lifecycle.Outline{Common: &m.Common, Cluster: m.Cluster, Subject: "Patch", OnlyPatches: true, RefreshTime: lifecycle.RefreshTime(shared.Seconds(m.Timeout))}
}

func (resourceType) Holdings(i *instance) []kube.Ref { return patchOf(i).Fields() }

// patchOf returns the instance's patch. It is empty while the YAML is not known, or is refused.
func patchOf(i *instance) fieldpatch.Patch {
	m := i.Model
	patch := fieldpatch.Patch{
		Holder: i.Holder, Want: kube.NewObject(kube.Ref{}, nil), Ledger: i.Record.Ledger, Policy: m.Policy(), MergeLists: m.MergeLists.ValueBool(),
		Drift: shared.DriftPolicy(i.Decoder, m.Drift), Peers: i.Run.Peers(), Timeout: shared.Seconds(m.Timeout),
	}
	if m.YAML.IsNull() || m.YAML.IsUnknown() {
		return patch
	}
	want, err := manifests.ParsePatch(m.YAML.ValueString())
	i.Report(err)
	patch.Want = cmp.Or(want, patch.Want)
	return patch
}

// undoingOf returns the patch that restores the object that was last written to.
func undoingOf(i *instance) fieldpatch.Patch {
	patch := patchOf(i).Undoing()
	if i.Record.Patched != (kube.Ref{}) {
		patch.Want = kube.NewObject(i.Record.Patched, nil)
	}
	return patch
}

// send applies a patch with the instance's ledger, and records what that may have written.
func send(ctx context.Context, cluster *kube.Cluster, i *instance, patch fieldpatch.Patch) (fieldpatch.Result, error) {
	patch.Ledger = i.Record.Ledger
	result, err := patch.Apply(ctx, cluster)
	i.Warn(result.Warnings...)
	if result.Sent {
		*i.Record = record{Ledger: result.Ledger, Patched: kube.RefOf(patch.Want)}
	}
	return result, err
}

func (resourceType) Observe(ctx context.Context, cluster *kube.Cluster, i *instance) (lifecycle.Findings, error) {
	checked, err := patchOf(i).Check(ctx, cluster)
	return lifecycle.Findings{Faults: checked.Faults, Drifted: checked.Drifted, Held: len(checked.Faults)+len(checked.Drifted) == 0 && shared.DriftPolicy(i.Decoder, i.Model.Drift).Mode != drift.Off}, err
}

func (resourceType) Remove(ctx context.Context, cluster *kube.Cluster, i *instance) error {
	_, err := send(ctx, cluster, i, undoingOf(i))
	return err
}
