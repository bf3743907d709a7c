package shared

import (
	"reflect"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

type testPart struct {
	Drift  types.Object  `tfsdk:"drift"`
	Values types.Dynamic `tfsdk:"values"`
}

type testModel struct {
	ID         types.String `tfsdk:"id"`
	OutOfSync  types.List   `tfsdk:"out_of_sync"`
	Unfinished types.Bool   `tfsdk:"unfinished"`
	testPart
}

func TestGetAndSetAnswerAsTheFrameworkDoes(t *testing.T) {
	state := tfsdk.State{Schema: schema.Schema{Attributes: Attributes{
		"id": ComputedString(""), "out_of_sync": ComputedStrings(""), "unfinished": ComputedBool(""),
		"drift": DriftAttribute(AboutDrift), "values": schema.DynamicAttribute{},
	}}}
	objectType := state.Schema.Type().TerraformType(t.Context())
	var earlier []*testModel
	for _, text := range []string{
		`{}`,
		`{"id": "a", "out_of_sync": ["b"], "unfinished": true, "drift": {"ignore": [{"paths": ["/a"]}]}}`,
		`{"values": {"type": ["object", {"a": "number"}], "value": {"a": 1.5}}}`,
		`{"id": "unknown", "drift": {"mode": "unknown"}, "values": {"type": "string", "value": "unknown"}}`,
	} {
		known, err := tfprotov6.RawState{JSON: []byte(text)}.Unmarshal(objectType)
		if err != nil {
			t.Fatal(err)
		}
		state.Raw, err = tftypes.Transform(known, func(_ *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
			if value.Equal(tftypes.NewValue(tftypes.String, "unknown")) {
				return tftypes.NewValue(tftypes.String, tftypes.UnknownValue), nil
			}
			return value, nil
		})
		d := NewDecoder(t.Context(), new(diag.Diagnostics))
		want := new(testModel)
		got := Get[testModel](d, state)
		d.Add(state.Get(d.Ctx, want))
		if !d.OK() || err != nil || !reflect.DeepEqual(got, want) || !Same(got.testPart, want.testPart) {
			t.Errorf("%s gave %v, want %v (%v, %v)", text, got, want, *d.Diags, err)
		}
		written := tfsdk.State{Schema: state.Schema}
		set(d, &written, got)
		d.Add(state.Set(d.Ctx, want))
		if !d.OK() || !written.Raw.Equal(state.Raw) {
			t.Errorf("%s was written as %v, want %v (%v)", text, written.Raw, state.Raw, *d.Diags)
		}
		for _, other := range earlier {
			if Same(got.testPart, other.testPart) {
				t.Errorf("%s is the same as %v", text, other)
			}
		}
		earlier = append(earlier, got)
	}
	d := NewDecoder(t.Context(), new(diag.Diagnostics))
	set(d, &state, new(testModel))
	if d.OK() {
		t.Error("a model whose lists have no type was written")
	}
}
