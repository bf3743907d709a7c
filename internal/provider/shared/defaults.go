package shared

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/defaults"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// ParseNamespacedID reads an import id of the form namespace/name.
func ParseNamespacedID(id string) (namespace, name types.String, err error) {
	before, after, _ := strings.Cut(id, "/")
	if before == "" || after == "" || strings.Contains(after, "/") {
		err = fmt.Errorf("%q is not an import id; write it as namespace/name", id)
	}
	return types.StringValue(before), types.StringValue(after), err
}

// WithDefaults returns the model of a state that an import or a move has begun, or not yet begun. Attributes that are
// null get their defaults, which keeps them out of the first plan.
func WithDefaults[Model any](d Decoder, state tfsdk.State) *Model {
	objectType := state.Schema.Type().TerraformType(d.Ctx).(tftypes.Object)
	var present map[string]tftypes.Value
	Report(d.Diags, "", state.Raw.As(&present))
	defaults := Defaults(d.Ctx, state.Schema.(schema.Schema))
	all := map[string]tftypes.Value{}
	for name, attributeType := range objectType.AttributeTypes {
		fallback, hasDefault := defaults[name]
		switch value, isPresent := present[name]; {
		case isPresent && !value.IsNull():
			all[name] = value
		case hasDefault:
			all[name] = fallback
		default:
			all[name] = tftypes.NewValue(attributeType, nil)
		}
	}
	state.Raw = tftypes.NewValue(objectType, all)
	return Get[Model](d, state)
}

// Defaults returns the defaults of a schema's top-level attributes.
func Defaults(ctx context.Context, of schema.Schema) map[string]tftypes.Value {
	all := map[string]tftypes.Value{}
	for name, attribute := range of.Attributes {
		if value := defaultOf(ctx, attribute); value != nil {
			all[name], _ = value.ToTerraformValue(ctx) // A primitive always converts.
		}
	}
	return all
}

func defaultOf(ctx context.Context, attribute schema.Attribute) attr.Value {
	if a, ok := attribute.(schema.BoolAttribute); ok && a.Default != nil {
		var resp defaults.BoolResponse
		a.Default.DefaultBool(ctx, defaults.BoolRequest{}, &resp)
		return resp.PlanValue
	}
	if a, ok := attribute.(schema.Int64Attribute); ok && a.Default != nil {
		var resp defaults.Int64Response
		a.Default.DefaultInt64(ctx, defaults.Int64Request{}, &resp)
		return resp.PlanValue
	}
	if a, ok := attribute.(schema.StringAttribute); ok && a.Default != nil {
		var resp defaults.StringResponse
		a.Default.DefaultString(ctx, defaults.StringRequest{}, &resp)
		return resp.PlanValue
	}
	return nil
}
