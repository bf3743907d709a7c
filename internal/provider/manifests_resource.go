package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
)

type manifestsResource struct{ *services }

type manifestsModel struct {
	lifecycleModel
	YAML          types.String `tfsdk:"yaml"`
	Cluster       types.Object `tfsdk:"cluster"`
	Drift         types.Object `tfsdk:"drift"`
	Wait          types.Bool   `tfsdk:"wait"`
	Timeout       types.Int64  `tfsdk:"timeout"`
	TakeOwnership types.Bool   `tfsdk:"take_ownership"`
	DeferUnserved types.Bool   `tfsdk:"defer_unserved"`
	Foreground    types.Bool   `tfsdk:"foreground_deletion"`
	Objects       types.List   `tfsdk:"objects"`
}

func (manifestsResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_manifests"
}

func (manifestsResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "Kubernetes objects, kept by server-side apply. A plan needs neither the cluster nor the CRDs."
	resp.Schema.Attributes = withLifecycle("The mark on the objects that this resource owns.", attributes{
		"yaml": requiredString("Any number of YAML or JSON documents. CRDs and namespaces are applied first, and documents that are removed are deleted. " +
			"Wrap it in `sensitive()` if it holds a Secret."),
		"cluster":        clusterAttribute(ownCluster),
		"drift":          driftAttribute(),
		"wait":           boolOr(true, "Wait until the objects are ready. A destroy always waits until they are gone."),
		"timeout":        countOr(300, "Seconds to wait."),
		"take_ownership": boolOr(false, "Adopt objects that already exist."),
		"defer_unserved": boolOr(false, "Leave out objects whose CRD is not installed yet, rather than fail. "+
			"The plan stays empty until the CRD is there, and then creates them."),
		"foreground_deletion": boolOr(false, "When deleting an object, also wait for those that it owns, such as a NodePool's nodes."),
		"objects":             objectsAttribute(),
	})
}

func (r manifestsResource) site(d decoder, m *manifestsModel, remembered *memory) site {
	return site{r.services, d, m.lifecycleModel, "Manifests", object[kube.Access](d, m.Cluster), remembered}
}

func (m *manifestsModel) set(d decoder, cluster *kube.Cluster) kube.Set {
	return kube.Set{
		Cluster: cluster, Owner: "manifests/" + m.ID.ValueString(), TakeOwnership: m.TakeOwnership.ValueBool(),
		SkipUnserved: m.DeferUnserved.ValueBool(), Foreground: m.Foreground.ValueBool(),
		Drift: orZero(object[kube.DriftPolicy](d, m.Drift)), Timeout: seconds(m.Timeout),
	}
}

func (manifestsResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	_, err := manifests.Parse(textOf(fieldsOf(req.Config.Raw)["yaml"]))
	report(&resp.Diagnostics, "", err)
}

func (r manifestsResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	p := startPlan(d, req, resp, planRules{outputs: []string{"objects"}, inert: []string{"wait", "timeout", "take_ownership", "foreground_deletion"}})
	if p == nil {
		return
	}
	if plan := new(manifestsModel); p.memory.Rejected && p.known("cluster") && d.ok(req.Plan.Get(ctx, plan)) {
		r.site(d, plan, p.memory).checkCredentials()
	}
	p.finish(p.hasWork(), nil)
}

// apply writes the objects and updates the model's inventory, after a failure too.
func (m *manifestsModel) apply(d decoder, cluster *kube.Cluster, inventory []kube.Ref) error {
	objects, err := manifests.Parse(m.YAML.ValueString())
	if err != nil {
		return err
	}
	inventory, err = m.set(d, cluster).Apply(d.ctx, objects, inventory)
	if m.Objects = refList(inventory); err != nil {
		return err
	}
	if len(inventory) < len(objects) {
		warn(d.diags, "Manifests", fmt.Sprintf("%d objects wait for their CRDs\nThe first apply after those are installed creates them.", len(objects)-len(inventory)))
	}
	if !m.Wait.ValueBool() {
		return nil
	}
	return cluster.WaitFor(d.ctx, inventory, seconds(m.Timeout), cluster.IsCurrent)
}

func (m *manifestsModel) setID(d decoder) (objects []*kube.Object) {
	objects, err := manifests.Parse(m.YAML.ValueString())
	var id string
	if err == nil {
		id, err = manifests.NewID(objects)
	}
	report(d.diags, "", err)
	m.ID = types.StringValue(id)
	return objects
}

func (r manifestsResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var plan manifestsModel
	if !d.ok(req.Plan.Get(ctx, &plan)) {
		return
	}
	plan.setID(d)
	if r.site(d, &plan, &memory{}).apply(resp.Private, func(ctx context.Context, cluster *kube.Cluster) error {
		err := plan.apply(d, cluster, nil)
		// A failure returns no state, which would taint the resource and have the next apply delete it all.
		if written := refsIn(plan.Objects); err != nil && len(written) > 0 {
			return errors.Join(fmt.Errorf("%w\nWhat was applied stays in the cluster, and the next apply continues it", err), plan.set(d, cluster).Unclaim(ctx, written))
		}
		return err
	}) {
		d.ok(resp.State.Set(ctx, &plan))
	}
}

func (r manifestsResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var plan manifestsModel
	if savePlan(req, resp) || !d.ok(req.Plan.Get(ctx, &plan), req.State.GetAttribute(ctx, path.Root("objects"), &plan.Objects)) {
		return
	}
	if r.site(d, &plan, recall(d, req.Private)).apply(resp.Private, func(_ context.Context, cluster *kube.Cluster) error {
		return plan.apply(d, cluster, refsIn(plan.Objects))
	}) {
		d.ok(resp.State.Set(ctx, &plan))
	} else {
		d.ok(resp.State.SetAttribute(ctx, path.Root("objects"), plan.Objects))
	}
}

func (r manifestsResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var state manifestsModel
	remembered := recall(d, req.Private)
	if !d.ok(req.State.Get(ctx, &state)) || !remembered.Applied {
		return
	}
	s := r.site(d, &state, remembered)
	if s.refresh(resp, refreshTime(seconds(state.Timeout)), func(ctx context.Context, cluster *kube.Cluster) error {
		objects, err := manifests.Parse(state.YAML.ValueString())
		if err != nil {
			return err
		}
		set := state.set(d, cluster)
		drifted, unfinished, err := set.Check(ctx, objects, refsIn(state.Objects))
		state.OutOfSync = stringList(slices.Concat(s.reportDrift(set.Drift, drifted), unfinished))
		return err
	}) {
		d.ok(resp.State.SetAttribute(ctx, path.Root("out_of_sync"), state.OutOfSync))
	}
}

func (r manifestsResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	var state manifestsModel
	if d.ok(req.State.Get(ctx, &state)) {
		r.site(d, &state, recall(d, req.Private)).destroy(func(ctx context.Context, cluster *kube.Cluster) error {
			_, err := state.set(d, cluster).Remove(ctx, refsIn(state.Objects))
			return err
		})
	}
}

// MoveState accepts kubectl_manifest. Its object enters the inventory, which lets the first apply adopt it.
func (manifestsResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		d := decoder{ctx, &resp.Diagnostics}
		var old struct {
			Body      string `json:"yaml_body"`
			Namespace string `json:"namespace"`
		}
		if req.SourceTypeName != "kubectl_manifest" || report(d.diags, "Reading the state of kubectl_manifest", json.Unmarshal(req.SourceRawState.JSON, &old)) {
			return
		}
		moved := manifestsModel{YAML: types.StringValue(old.Body)}
		objects := moved.setID(d)
		refs := kube.RefsOf(objects)
		for i := range refs {
			refs[i].Namespace = cmp.Or(old.Namespace, refs[i].Namespace)
		}
		state := &resp.TargetState
		d.ok(state.SetAttribute(ctx, path.Root("id"), moved.ID), state.SetAttribute(ctx, path.Root("objects"), refList(refs)))
		// kubectl_manifest hides its YAML, and this resource would show it in the plan.
		if len(kube.SecretsIn(objects)) == 0 {
			d.ok(state.SetAttribute(ctx, path.Root("yaml"), moved.YAML))
		}
		fillDefaults(d, state)
	}}}
}
