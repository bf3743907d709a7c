package object

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/readiness"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/plain"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// goal is the object that a change aims at.
type goal struct {
	*lifecycle.Change[model, record]
}

func (resourceType) Goal(c *lifecycle.Change[model, record]) lifecycle.Goal { return goal{c} }

func (g goal) knowsName() bool { return shared.AllKnown(g.Ctx, g.Model.nameModel) }

func (g goal) Wants() []claims.Want {
	if !g.knowsName() {
		return nil
	}
	wants := claims.WantsOf([]kube.Ref{g.Model.ref()}, g.Inventory.Refs...)
	if !g.Model.ref().IsNamespace() || !shared.AllKnown(g.Ctx, g.Model.contentModel) {
		return wants
	}
	return claims.WithMetadata(wants, []*kube.Object{g.Model.document(g.Decoder, nil)}, g.IsCreate || g.Differs())
}

// writeOnlyKeys returns the keys of the write-only data, or an unknown list while those are not known.
func (g goal) writeOnlyKeys() types.List {
	if g.Config.SecretDataWO.IsUnknown() || g.Config.SecretBase64WO.IsUnknown() {
		return types.ListUnknown(types.StringType)
	}
	keys := sortedKeys(g.Config.writeOnlyData())
	if len(keys) == 0 {
		return types.ListNull(types.StringType)
	}
	return shared.StringList(keys)
}

func (g goal) Differs() bool {
	keys := g.writeOnlyKeys()
	keysDiffer := !keys.IsUnknown() && !keys.Equal(g.Prior.Model.WOKeys)
	return keysDiffer || !shared.Same(g.Model.contentModel, g.Prior.Model.contentModel)
}

// dropped returns the object that the resource has, unless it surely still names that.
func (g goal) dropped() []kube.Ref {
	if !g.knowsName() {
		return g.Inventory.Refs
	}
	return objects.Dropped(g.Inventory.Refs, []*kube.Object{kube.NewObject(g.Model.ref(), nil)})
}

// Consequences says whether an update replaces or drops the object. An import that the configuration does not name is
// never deleted.
func (g goal) Consequences() lifecycle.Consequences {
	c := lifecycle.Consequences{Replacing: g.ReplacedByCluster(), Drops: g.dropped()}
	if len(c.Drops) == 0 || g.Inventory.Imported {
		return c
	}
	is := g.Model
	was := g.Prior.Model
	c.ReplaceIfChanged("api_version", is.APIVersion, was.APIVersion)
	c.ReplaceIfChanged("kind", is.Kind, was.Kind)
	c.ReplaceIfChanged("name", is.Name, was.Name)
	c.ReplaceIfChanged("namespace", is.Namespace, was.Namespace)
	if !g.knowsName() && g.mayStillName(c.Drops[0]) {
		// Another version of one API, or the default namespace spelled out, is the same object.
		c.Replacing = g.ReplacedByCluster()
	}
	return c
}

// mayStillName tells whether the parts of the name that are known fit an object.
func (g goal) mayStillName(held kube.Ref) bool {
	assumed := g.Model.nameModel
	known := nameOf(held)
	for part, same := range map[*types.String]types.String{
		&assumed.APIVersion: known.APIVersion, &assumed.Kind: known.Kind, &assumed.Namespace: known.Namespace, &assumed.Name: known.Name,
	} {
		if part.IsUnknown() {
			*part = same
		}
	}
	return len(objects.Dropped([]kube.Ref{held}, []*kube.Object{kube.NewObject(assumed.ref(), nil)})) == 0
}

func (g goal) Promise() {
	m := g.Model
	prior := g.Prior.Model
	m.WOKeys = g.writeOnlyKeys()
	if !m.Exports.IsUnknown() && len(m.Exports.Elements()) == 0 {
		m.Exported = shared.StringMap(nil)
	}
	// hashicorp/kubernetes has the name as a Namespace's id. A plan that knows ours refuses it as a namespace.
	if g.IsCreate && g.knowsName() && m.ref().IsNamespace() {
		m.ID = types.StringValue(manifests.ImportID(kube.NamespaceRef(m.ref().Name)))
	}
	if g.IsCreate || g.Inventory.Imported || !shared.Same(m.nameModel, prior.nameModel) {
		return
	}
	m.ID = prior.ID
	mayBeRecreated := len(prior.OutOfSync.Elements()) > 0 || m.RecreateImmutable.IsUnknown() || m.RecreateImmutable.ValueBool()
	if !mayBeRecreated && m.Cluster.Equal(prior.Cluster) {
		m.UID = prior.UID
	}
}

// intent is what both the preview and the apply give to package objects.
func (g goal) intent() objects.Intent {
	m := g.Model
	prior := g.Prior.Model
	values := g.Config.writeOnlyData()
	intent := m.tune(g.Decoder, g.Intent())
	intent.Want = []*kube.Object{m.document(g.Decoder, sortedKeys(values))}
	intent.WriteOnly = objects.WriteOnly{Values: values, Renew: len(values) > 0 && (g.IsCreate || !m.WORevision.Equal(prior.WORevision))}
	intent.LeavesImports = true
	intent.WaitsForNothing = len(m.WaitFor.Elements()) == 0 && (!m.Wait.ValueBool() || readiness.IsReadyAtOnce(intent.Want[0]))
	if g.IsCreate || g.Inventory.Imported {
		return intent
	}
	intent.Before = prior.applied(g.Decoder)
	return intent
}

func (g goal) Preview() lifecycle.Preview {
	preview := lifecycle.Preview{OnlySurprises: true, StrictAdoption: g.Model.StrictAdoption.ValueBool(), InCluster: g.preview, Wants: plain.ClusterWide}
	content := g.Model.contentModel
	content.Cluster = types.ObjectNull(nil)
	if !shared.AllKnown(g.Ctx, content) || !shared.AllKnown(g.Ctx, g.Model.Handling) || !shared.IsKnown(g.Ctx, g.Config.SecretDataWO, g.Config.SecretBase64WO, g.Model.DeletionPolicy) {
		preview.Unknown = "some attributes"
	}
	return preview
}

func (g goal) preview(ctx context.Context, cluster *kube.Cluster) (diff.Report, error) {
	report, err := lifecycle.PreviewIntent(ctx, cluster, g.intent(), g.FollowsDestroy)
	report.Redaction = diff.Redaction{ShowsRest: g.PlanDiff == diff.Full, ShowsNames: true}
	return report, err
}

func (g goal) Converge(ctx context.Context, cluster *kube.Cluster) error {
	m := g.Model
	work := plain.Work{Handling: m.Handling, Intent: g.intent(), WaitFor: shared.Expectations(g.Decoder, m.WaitFor), Preview: g.preview, Absorb: g.Absorb}
	result, err := work.Do(ctx, cluster)
	m.WOKeys = g.writeOnlyKeys()
	if err != nil {
		if m.Exported.IsUnknown() {
			// What refers to an export must still evaluate in a destroy.
			m.Exported = m.exportedBy(kube.NewObject(m.ref(), nil))
		}
		// A failed create keeps its state, by which a destroy finds what it has left.
		if len(g.Inventory.Refs) > 0 {
			m.ID = types.StringValue(manifests.ImportID(g.Inventory.Refs[len(g.Inventory.Refs)-1]))
		}
		return err
	}
	return g.setOutputs(ctx, cluster, result)
}

// setOutputs fills in the outputs that the plan has left unknown. The next refresh corrects the others if need be.
func (g goal) setOutputs(ctx context.Context, cluster *kube.Cluster, applied objects.Result) (err error) {
	m := g.Model
	ref := applied.Changes[0].Ref
	if m.ID.IsUnknown() {
		m.ID = types.StringValue(manifests.ImportID(ref))
	}
	live := applied.Live(ref)
	if len(m.Exports.Elements()) > 0 {
		live, err = cluster.Get(ctx, ref)
	}
	// A Job may have cleaned itself up by now.
	live = cmp.Or(live, applied.Live(ref), kube.NewObject(ref, nil))
	if m.UID.IsUnknown() {
		m.UID = types.StringValue(string(live.GetUID()))
	}
	m.Exported = m.exportedBy(live)
	if empty := m.emptyExports(); err == nil && len(empty) > 0 {
		g.Warn(fmt.Sprintf("exports found nothing for %s\nCorrect the path, or give it to wait_for too.", strings.Join(empty, ", ")))
	}
	return err
}
