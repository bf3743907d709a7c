package manifests

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"sigs.k8s.io/yaml"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// ImportState puts the objects in the inventory, which lets the first apply adopt them. Only that knows the cluster.
func (Resource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	refs, err := manifests.ParseImportID(req.ID)
	if shared.Report(d.Diags, "", err) {
		return
	}
	m := shared.WithDefaults[model](d, resp.State)
	m.ID, m.Objects = types.StringValue(input.Digest(refs)[:16]), shared.RefList(refs)
	d.OK(resp.State.Set(ctx, m))
}

// movedState is what matters of a kubectl_manifest or a kubernetes_manifest.
type movedState struct {
	Body      string `json:"yaml_body"`
	Namespace string `json:"namespace"`
	Manifest  struct {
		Value json.RawMessage `json:"value"`
	} `json:"manifest"`
	// Object is all that an imported kubernetes_manifest has.
	Object struct {
		Value json.RawMessage `json:"value"`
	} `json:"object"`
}

func (s movedState) text() (string, error) {
	value := s.Manifest.Value
	if len(value) == 0 {
		value = s.Object.Value
	}
	if len(value) == 0 {
		return s.Body, nil
	}
	text, err := yaml.JSONToYAML(value)
	return string(text), err
}

// MoveState is ImportState for the object of another provider's resource.
func (Resource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		if req.SourceTypeName != "kubectl_manifest" && req.SourceTypeName != "kubernetes_manifest" {
			return
		}
		d := shared.NewDecoder(ctx, &resp.Diagnostics)
		var old movedState
		stateErr := json.Unmarshal(req.SourceRawState.JSON, &old)
		text, textErr := old.text()
		documents, err := manifests.Source{YAML: text}.Objects()
		if shared.Report(d.Diags, "Reading the state of "+req.SourceTypeName, cmp.Or(stateErr, textErr, err)) {
			return
		}
		refs := kube.RefsOf(documents)
		for i := range refs {
			refs[i].Namespace = cmp.Or(old.Namespace, refs[i].Namespace)
		}
		m := shared.WithDefaults[model](d, resp.TargetState)
		m.setID(d, documents)
		m.Objects = shared.RefList(refs)
		// kubectl_manifest hides its YAML, and this resource would show it in the plan.
		if old.Body != "" && len(kube.SecretsIn(documents)) == 0 {
			m.YAML = types.StringValue(old.Body)
		}
		d.OK(resp.TargetState.Set(ctx, m))
	}}}
}
