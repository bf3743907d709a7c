package manifests

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/plain"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// goal is the objects that a change aims at.
type goal struct {
	*lifecycle.Change[model, record]
	// read has no objects if they cannot be known yet, or are refused. Only its first call reads and reports.
	read func() manifests.Documents
}

var (
	_ lifecycle.FileReader  = goal{}
	_ lifecycle.InputBinder = goal{}
)

func (k resourceType) Goal(c *lifecycle.Change[model, record]) lifecycle.Goal {
	// That is all that a new release of modules/flux changes, and the object is the same. Terraform lets a plan keep the prior value.
	if objects.OnlyRaisesVersion(c.Prior.Model.YAML.ValueString(), c.Model.YAML.ValueString()) {
		c.Model.YAML = c.Prior.Model.YAML
	}
	return goal{Change: c, read: sync.OnceValue(func() manifests.Documents { return k.documentsOf(c) })}
}

func (k resourceType) documentsOf(c *lifecycle.Change[model, record]) (none manifests.Documents) {
	if !c.Model.knowsSource(c.Ctx) {
		return none
	}
	read, err := k.read(c.Decoder, c.Model)
	if err == nil && c.Prior.Model.isOnDisk() {
		err = read.CheckEmptied(c.Record.Givers, len(objects.Dropped(c.Inventory.Refs, read.Objects)) > 0)
	}
	switch {
	case err == nil:
		c.Report(shared.Expectations(c.Decoder, c.Model.WaitFor).CheckAgainst(kube.RefsOf(read.Objects)))
		return read
	case errors.Is(err, input.ErrMissing):
		// A destroy starts with this plan, and needs no files.
		c.WarnOrFail(err)
	default:
		c.Report(err)
	}
	return none
}

func (g goal) documents() []*kube.Object { return g.read().Objects }

func (g goal) Wants() []claims.Want {
	if g.documents() == nil {
		return nil
	}
	wants := append([]claims.Want{}, claims.WantsOf(kube.RefsOf(g.documents()), g.Inventory.Refs...)...)
	return claims.WithMetadata(wants, g.documents(), g.IsCreate || g.Differs() || g.FilesDiffer())
}

func (g goal) Differs() bool { return !shared.Same(g.Model.contentModel, g.Prior.Model.contentModel) }

func (g goal) FilesDiffer() bool {
	return g.Model.isOnDisk() && (g.documents() == nil || input.Digest(g.documents()) != g.Record.FilesDigest)
}

// filesDigest returns a digest of the files. It is salted with all that a plan and its apply are sure to share, since a
// create has nothing random yet.
func (g goal) filesDigest() string {
	if !g.Model.isOnDisk() || g.documents() == nil {
		return ""
	}
	return input.Digest("files_digest", g.Model.source(g.Decoder), g.documents())
}

// Consequences says which objects an update drops. While the documents are not known, that may be all of them.
func (g goal) Consequences() lifecycle.Consequences {
	return lifecycle.Consequences{
		Replacing: g.ReplacedByCluster(), ReplacedTitle: titleOf(g.Inventory.Refs),
		Drops: objects.Dropped(g.Inventory.Refs, g.documents()), Deletes: g.documents() != nil,
	}
}

func (g goal) Promise() {
	m := g.Model
	switch planned := g.filesDigest(); {
	case !m.isOnDisk():
		m.Digest = types.StringNull()
		m.FilesDigest = types.StringNull()
	case planned != "":
		m.FilesDigest = types.StringValue(planned)
		g.explainOtherFiles()
	}
	m.Objects = g.promisedObjects()
	if !g.IsCreate {
		m.ID = g.Prior.Model.ID
	}
}

// explainOtherFiles gives the cause of a refusal that Terraform words as a bug in the provider. What a plan's refresh
// puts in private state reaches its apply.
func (g goal) explainOtherFiles() {
	isComparable := !g.IsCreate && !g.Run.HasRefreshed() && reflect.DeepEqual(g.Model.source(g.Decoder), g.Prior.Model.source(g.Decoder))
	if isComparable && input.Digest(g.documents()) != cmp.Or(g.Record.RefreshedDigest, g.Record.FilesDigest) {
		g.Warn("its files have changed since the last refresh\nIf that was a saved plan's, Terraform refuses the plan as inconsistent, and nothing of them is applied. Plan again.")
	}
}

// promisedObjects gives the objects that the documents name, so that the plan's JSON is true.
func (g goal) promisedObjects() types.List {
	m := g.Model
	if m.isUnlisted() {
		return shared.NullRefs()
	}
	if g.documents() == nil || m.DeferUnserved.IsUnknown() || m.ListObjects.IsUnknown() {
		return shared.UnknownRefs()
	}
	refs, unplaced := objects.Expect(g.Inventory.Refs, g.documents())
	if m.DeferUnserved.ValueBool() && len(kube.Without(refs, g.Inventory.Refs)) > 0 {
		return shared.UnknownRefs()
	}
	return shared.RefListWithout(refs, unplaced)
}

// titleOf returns a heading that tells this resource from others, since a provider does not know a resource's address.
func titleOf(refs []kube.Ref) string {
	switch len(refs) {
	case 0:
		return "Manifests"
	case 1:
		return fmt.Sprintf("Manifests (%s)", refs[0])
	}
	return fmt.Sprintf("Manifests (%s and %d more)", refs[0], len(refs)-1)
}

// shownDigest is the `id` of a create, and the `digest` of files.
func (g goal) shownDigest() string {
	shown := slices.Clone(g.documents())
	// Any object may hold a sensitive variable, and so counts by name only, as a Secret does.
	if !g.Model.SensitiveVariables.IsNull() {
		for i, object := range shown {
			shown[i] = kube.NewObject(kube.RefOf(object), nil)
		}
	}
	digest, err := manifests.NewID(shown)
	g.Report(err)
	return digest
}

// intent is what both the preview and the apply give to package objects.
func (g goal) intent() objects.Intent {
	intent := g.Model.tune(g.Decoder, g.Intent())
	intent.Want = g.documents()
	if g.IsCreate {
		intent.Holder.Legacy = legacyMark(g.shownDigest())
		return intent
	}
	intent.LeavesImports = true
	if prior := g.Prior.Model; prior.isOnDisk() {
		intent.Digests = g.Record.Digests
		intent.Baselines = g.Record.Baselines
	} else {
		intent.Before = prior.source(g.Decoder).Applied()
	}
	return intent
}

func (g goal) Preview() lifecycle.Preview {
	return lifecycle.Preview{
		Title: titleOf(kube.RefsOf(g.documents())), Unknown: g.unknown(), StrictAdoption: g.Model.StrictAdoption.ValueBool(),
		InCluster: g.preview, Wants: plain.ClusterWide, Warnings: g.advice(),
	}
}

// manyObjects is about where Terraform's comparison of `objects` starts to be most of a plan.
const manyObjects = 1000

func (g goal) advice() []string {
	if len(g.documents()) <= manyObjects || !g.Model.ListObjects.IsNull() {
		return nil
	}
	return []string{fmt.Sprintf("listing %d objects slows every plan down\nSet list_objects = false, or to true if you need `objects`.", len(g.documents()))}
}

func (g goal) unknown() string {
	switch m := g.Model; {
	case g.documents() == nil && m.isOnDisk():
		return "the files"
	case g.documents() == nil:
		return "yaml"
	case !shared.IsKnown(g.Ctx, m.Drift, m.DeferUnserved, m.TakeOwnership, m.DeletionPolicy, m.RecreateImmutable, m.HandOver):
		return "some attributes"
	}
	return ""
}

func (g goal) preview(ctx context.Context, cluster *kube.Cluster) (diff.Report, error) {
	report, err := lifecycle.PreviewIntent(ctx, cluster, g.intent(), g.FollowsDestroy)
	report.Redaction = diff.Redaction{ShowsRest: g.PlanDiff == diff.Full, ShowsNames: true}
	// Only an attribute can be sensitive.
	isAllFromFiles := g.Model.isOnDisk() && g.Prior.Model.YAML.IsNull()
	hasSecrets := !g.Model.SensitiveVariables.IsNull() || !g.Prior.Model.SensitiveVariables.IsNull()
	if isAllFromFiles && !hasSecrets && g.PlanDiff == diff.Safe {
		report.Redaction = diff.OfPublicText(report.Effects)
	}
	report.Redaction.Secrets = slices.Concat(g.Model.variables(g.Decoder).Secrets(), g.Prior.Model.variables(g.Decoder).Secrets())
	return report, err
}

func (g goal) Converge(ctx context.Context, cluster *kube.Cluster) error {
	m := g.Model
	if g.IsCreate {
		m.ID = types.StringValue(g.shownDigest())
	}
	work := plain.Work{Handling: m.Handling, Intent: g.intent(), WaitFor: shared.Expectations(g.Decoder, m.WaitFor), Preview: g.preview, Absorb: g.Absorb}
	result, err := work.Do(ctx, cluster)
	if err != nil {
		return err
	}
	if deferred := len(result.Changes.Unserved()); deferred > 0 {
		g.Warn(fmt.Sprintf("%d objects wait for their CRDs\nThe first apply after those are installed creates them.", deferred))
	}
	g.recordFiles(result.Changes)
	return nil
}

// recordFiles keeps what stands in for the text of files.
func (g goal) recordFiles(changes objects.ChangeSet) {
	*g.Record = record{}
	if g.Model.isOnDisk() {
		g.Model.Digest = types.StringValue(g.shownDigest())
		*g.Record = record{FilesDigest: input.Digest(g.documents()), Digests: changes.Digests(), Givers: g.read().Givers()}
		g.Record.Baselines = changes.Baselines(g.intent().Drift)
	}
}
