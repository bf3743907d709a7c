package shared

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/objects/readiness"
)

// WaitForAttribute is `wait_for`. Among many objects, an entry must say which it is about.
func WaitForAttribute(hasMany bool) schema.Attribute {
	kind := OptionalString("Kind of the object. It may be left out.")
	if hasMany {
		kind = RequiredString("Kind of the objects.")
	}
	return schema.ListNestedAttribute{
		Optional: true, Description: "Conditions and fields to wait for, within `timeout`.", Validators: []validator.List{areExpectations{}},
		NestedObject: schema.NestedAttributeObject{Attributes: Attributes{
			"kind":      kind,
			"name":      OptionalString("Name of the object. Default: every one of the kind."),
			"condition": OptionalString("A condition that must be `True` at the current generation."),
			"path":      OptionalString("In place of `condition`: kubectl's JSONPath, such as `.status.phase`."),
			"value":     OptionalString("What must be at `path`. Default: anything that is not empty."),
		}},
	}
}

// Expectations decodes a `wait_for`. It is empty until all of it is known.
func Expectations(d Decoder, value types.List) readiness.Expectations {
	if value.IsNull() || !IsKnown(d.Ctx, value) {
		return nil
	}
	return Elements[[]readiness.Expectation](d, value)
}

type areExpectations struct{}

func (areExpectations) Description(context.Context) string { return "each a condition or a JSONPath" }

func (v areExpectations) MarkdownDescription(ctx context.Context) string { return v.Description(ctx) }

func (areExpectations) ValidateList(ctx context.Context, req validator.ListRequest, resp *validator.ListResponse) {
	for i, item := range req.ConfigValue.Elements() {
		entry := item.(types.Object)
		if e := Object[readiness.Expectation](NewDecoder(ctx, &resp.Diagnostics), entry); e != nil && IsKnown(ctx, entry.Attributes()["path"], entry.Attributes()["condition"]) {
			Report(&resp.Diagnostics, "", e.Validate(fmt.Sprintf("wait_for[%d]", i)))
		}
	}
}
