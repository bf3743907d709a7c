package shared

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Plan is a request to ModifyPlan, decoded into a resource's model. What Terraform has not given is all null.
type Plan[Model any] struct {
	Decoder
	Config, State, Planned *Model
	IsCreate, IsDestroy    bool
	// IsNoOp means that the configuration is as state has it.
	IsNoOp  bool
	Private *Private
	// Store is the private state that is planned.
	Store PrivateStore

	resp *resource.ModifyPlanResponse
}

// ReadPlan decodes the request.
func ReadPlan[Model any](ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) *Plan[Model] {
	p := &Plan[Model]{
		Decoder: NewDecoder(ctx, &resp.Diagnostics), Config: new(Model), State: new(Model), Planned: new(Model),
		IsCreate: req.State.Raw.IsNull(), IsDestroy: req.Plan.Raw.IsNull(), IsNoOp: req.Plan.Raw.Equal(req.State.Raw), Store: resp.Private, resp: resp,
	}
	p.Private = LoadPrivate(p.Decoder, req.Private)
	if !p.IsCreate {
		p.State = Get[Model](p.Decoder, req.State)
	}
	if !p.IsDestroy {
		p.Config, p.Planned = Get[Model](p.Decoder, req.Config), Get[Model](p.Decoder, req.Plan)
	}
	return p
}

// ReplaceIf has Terraform replace an existing resource because of an attribute.
func (p *Plan[Model]) ReplaceIf(changed bool, attribute string) {
	if changed && !p.IsCreate {
		p.resp.RequiresReplace.Append(path.Root(attribute))
	}
}

// Replaces tells whether ReplaceIf has asked for that. Terraform then plans the create by itself.
func (p *Plan[Model]) Replaces() bool { return len(p.resp.RequiresReplace) > 0 }

// IsReplacement tells whether this is the create of a replacement, which gets its predecessor's private state.
// That of a tainted resource does not.
func (p *Plan[Model]) IsReplacement() bool { return p.IsCreate && p.Private.Applied }

// Successor returns the plan of the create that replaces the resource. Terraform asks for that plan too, but drops its
// warnings, so a diff must come from this one.
func (p *Plan[Model]) Successor() *Plan[Model] {
	next := *p
	next.IsCreate, next.State, next.Planned = true, new(Model), new(*p.Planned)
	return &next
}

// Save answers with Planned.
func (p *Plan[Model]) Save() {
	if p.OK() {
		set(p.Decoder, (*tfsdk.State)(&p.resp.Plan), p.Planned)
	}
}

// MovesToOtherEKSCluster is the one change of `cluster` that surely means another cluster, not another way in.
func MovesToOtherEKSCluster(d Decoder, before, after types.Object) bool {
	was, is := OrZero(OrZero(Object[kube.Access](d, before)).EKS), OrZero(OrZero(Object[kube.Access](d, after)).EKS)
	differs := func(a, b string) bool { return a != "" && b != "" && a != b }
	return differs(was.Name, is.Name) || differs(was.Region, is.Region)
}

// claimantPrefix tells the claimants of this process from those that an earlier one left in private state.
var claimantPrefix = rand.Text()[:8]

// Claim records what a resource's plan wants, and refuses what another resource has claimed. wants is nil if it is not known.
func (s *Services) Claim(d Decoder, store PrivateStore, place string, wants []claims.Want, isCreate bool) error {
	plan := load[planned](d, store, plannedKey)
	if !strings.HasPrefix(plan.Claimant, claimantPrefix) {
		plan.Claimant = claimantPrefix + rand.Text()[:12]
	}
	if plan.Successor = nil; isCreate {
		plan.Successor = &successor{Place: place}
		if wants != nil {
			plan.Successor.Wants = claims.Names(wants)
		}
	}
	save(d, store, plannedKey, plan)
	return s.Run.Claim(plan.Claimant, place, wants)
}

// SaveIfNoWork ends an update that has no work in the cluster, and tells whether it was one.
func SaveIfNoWork(req resource.UpdateRequest, resp *resource.UpdateResponse) (saved bool) {
	if saved = req.Plan.Raw.IsFullyKnown(); saved {
		resp.State.Raw = req.Plan.Raw
	}
	return saved
}

// SetState writes a model. What a failed create has left unknown becomes null.
func SetState[Model any](d Decoder, state *tfsdk.State, model *Model) {
	set(d, state, model)
	if state.Raw.IsFullyKnown() {
		return
	}
	known, err := tftypes.Transform(state.Raw, func(_ *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		if !value.IsKnown() {
			return tftypes.NewValue(value.Type(), nil), nil
		}
		return value, nil
	})
	if !Report(d.Diags, "Writing state", err) {
		state.Raw = known
	}
}
