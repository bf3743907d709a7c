package addon

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/flux/addon"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// goal is the add-on that a change aims at.
type goal struct {
	*lifecycle.Change[model, record]
}

func (resourceType) Goal(c *lifecycle.Change[model, record]) lifecycle.Goal { return goal{c} }

func (g goal) Wants() []claims.Want { return g.Model.wants(g.Decoder) }

func (g goal) Differs() bool {
	m := g.Model
	prior := g.Prior.Model
	return !shared.Same(m.specModel, prior.specModel) || !shared.Same(m.variablesModel, prior.variablesModel) || !m.Cluster.Equal(prior.Cluster)
}

func (g goal) Consequences() (c lifecycle.Consequences) {
	m := g.Model
	prior := g.Prior.Model
	c.Replacing = g.ReplacedByCluster()
	c.ReplaceIfChanged("name", m.Name, prior.Name)
	c.ReplaceIfChanged("namespace", m.Namespace, prior.Namespace)
	// A ClusterResourceSet's selector and strategy are immutable.
	c.ReplaceIfChanged("resource_set", m.ResourceSet, prior.ResourceSet)
	if len(c.Replacing) == 0 && g.priorIsLive() {
		g.replaceIfReinstalled(&c)
	}
	return c
}

// replaceIfReinstalled plans a replacement for each change on which Flux would uninstall, so that protect and
// prevent_destroy see it.
func (g goal) replaceIfReinstalled(c *lifecycle.Consequences) {
	before := g.Prior.Model.installation(g.Decoder)
	after := g.Model.installation(g.Decoder)
	attribute, isDecided := after.differenceFrom(before)
	isAbandoned := g.Prior.Model.Policy() == objects.PolicyAbandon
	switch {
	case attribute != "" && isAbandoned && before.kind.Equal(after.kind):
		g.Report(input.Invalid(attribute, `changing it makes Flux uninstall the add-on, which deletion_policy = "abandon" is to leave running; `+
			`change name too, or apply deletion_policy = "delete" first`))
	case attribute != "":
		c.Replacing = append(c.Replacing, attribute)
	case !isDecided && !isAbandoned:
		c.Undecided = append(c.Undecided, g.Model.unknownInputs(g.Ctx)...)
	}
}

// priorIsLive tells whether the prior state describes a live add-on. It does not for an import that was not found, or
// was looked for in another cluster.
func (g goal) priorIsLive() bool { return !g.Inventory.Imported || g.Found && g.Model.Cluster.IsNull() }

func (g goal) Promise() {
	m := g.Model
	if shared.IsKnown(g.Ctx, m.Name, m.Namespace) {
		m.ID = types.StringValue(m.id())
	}
	if !g.IsCreate {
		m.Objects = g.PriorObjects()
	}
}

// delivery is what both the preview and the apply give to package addon.
func (g goal) delivery(ctx context.Context, cluster *kube.Cluster) (delivery addon.Delivery, err error) {
	delivery = deliveryOf(g.Instance, cluster)
	delivery.Intent.Take = g.Take
	if g.Inventory.Imported {
		delivery.Intent.Take = objects.TakeAll
	}
	if !g.priorIsLive() {
		delivery.Intent.Inventory.Refs = nil
	}
	delivery.Form, err = delivery.NextForm(ctx, g.IsCreate || g.Inventory.Imported)
	return delivery, err
}

func (g goal) Preview() lifecycle.Preview {
	m := g.Model
	knowsSpec := shared.AllKnown(g.Ctx, m.specModel)
	// A variable's value may be unknown: its name is all that the check needs.
	knowsNames := !m.Variables.IsUnknown() && !m.SensitiveVariables.IsUnknown() && !m.VariablesFrom.IsUnknown()
	if knowsSpec && knowsNames {
		g.Report(m.spec(g.Decoder).Validate())
	}
	preview := lifecycle.Preview{InCluster: g.preview}
	knowsVariables := shared.AllKnown(g.Ctx, m.variablesModel) && canReadVariables(g.Instance)
	if !knowsSpec || !knowsVariables || m.TakeOwnership.IsUnknown() {
		preview.Unknown = "some attributes"
	}
	return preview
}

func (g goal) preview(ctx context.Context, cluster *kube.Cluster) (diff.Report, error) {
	delivery, err := g.delivery(ctx, cluster)
	if err != nil {
		return diff.Report{}, err
	}
	wanted, variables, err := delivery.Objects(ctx)
	// Cluster API's CRDs may be installed by the same apply.
	if input.IsInvalid(err) && !errors.Is(err, addon.ErrNoResourceSets) {
		return diff.Report{Faults: []error{err}, Incomplete: true}, nil
	}
	if err != nil {
		return diff.Report{}, err
	}
	delivery.Intent.Want = wanted
	report, err := lifecycle.PreviewIntent(ctx, cluster, delivery.Intent, g.FollowsDestroy)
	report.Redaction = addon.Redaction(report.Effects, variables, g.PlanDiff)
	return report, variables.Secrets().HideIn(err)
}

func (g goal) Converge(ctx context.Context, cluster *kube.Cluster) error {
	delivery, err := g.delivery(ctx, cluster)
	if err != nil {
		return err
	}
	result, status, err := delivery.Apply(ctx, g.Model.Wait.ValueBool())
	g.Absorb(result)
	g.Model.setStatus(status)
	if len(result.Written) > 0 || err == nil {
		g.Record.Form = delivery.Form
	}
	if err != nil && len(result.Inventory.Refs) > 0 && !errors.Is(err, objects.ErrHeld) {
		return fmt.Errorf("%w\nIts objects stay in the cluster, and the next apply continues with them", err)
	}
	return err
}
