package shared

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

type Attributes = map[string]schema.Attribute

// ForSchema lets the provider, data sources and ephemeral resources share attributes with resources.
// The framework's four Attribute interfaces have the same methods.
func ForSchema[Attribute any](all Attributes) map[string]Attribute {
	converted := make(map[string]Attribute, len(all))
	for name, attribute := range all {
		converted[name] = attribute.(Attribute)
	}
	return converted
}

func RequiredString(description string, checks ...validator.String) schema.Attribute {
	return schema.StringAttribute{Required: true, Description: description, Validators: checks}
}

func OptionalString(description string, checks ...validator.String) schema.Attribute {
	return schema.StringAttribute{Optional: true, Description: description, Validators: checks}
}

func SensitiveString(description string) schema.Attribute {
	return schema.StringAttribute{Optional: true, Sensitive: true, Description: description}
}

func StringOr(fallback, description string, checks ...validator.String) schema.Attribute {
	return schema.StringAttribute{
		Optional: true, Computed: true, Default: stringdefault.StaticString(fallback), Validators: checks,
		Description: fmt.Sprintf("%s Default: `%s`.", description, fallback),
	}
}

func ComputedString(description string) schema.Attribute {
	return schema.StringAttribute{Computed: true, Description: description}
}

func OptionalBool(description string) schema.Attribute {
	return schema.BoolAttribute{Optional: true, Description: description}
}

func BoolOr(fallback bool, description string) schema.Attribute {
	return schema.BoolAttribute{
		Optional: true, Computed: true, Default: booldefault.StaticBool(fallback),
		Description: fmt.Sprintf("%s Default: `%t`.", description, fallback),
	}
}

func ComputedBool(description string) schema.Attribute {
	return schema.BoolAttribute{Computed: true, Description: description}
}

// CountOr is a whole number that fits the 31 bits of a TTL, and as seconds a time.Duration.
func CountOr(fallback int64, description string) schema.Attribute {
	return schema.Int64Attribute{
		Optional: true, Computed: true, Default: int64default.StaticInt64(fallback), Validators: countRange,
		Description: fmt.Sprintf("%s Default: `%d`.", description, fallback),
	}
}

var countRange = []validator.Int64{int64validator.Between(0, 1<<31-1)}

// RevisionOf is the attribute whose change has a write-only one written again.
func RevisionOf(writeOnly string) schema.Attribute {
	return schema.Int64Attribute{
		Optional: true, Validators: []validator.Int64{int64validator.AtLeast(1)},
		Description: fmt.Sprintf("Change this to write `%s` again. An apply for another reason keeps the values that the cluster has.", writeOnly),
	}
}

func OptionalStrings(description string) schema.Attribute {
	return schema.ListAttribute{Optional: true, ElementType: types.StringType, Description: description}
}

func ComputedStrings(description string) schema.Attribute {
	return schema.ListAttribute{Computed: true, ElementType: types.StringType, Description: description}
}

// HandOverAttribute is `hand_over` for objects.
func HandOverAttribute() schema.Attribute {
	isEntry := stringvalidator.RegexMatches(regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9]*(/[^/]+){1,2}$`), "must be Kind/namespace/name, or Kind/name")
	return schema.ListAttribute{
		Optional: true, ElementType: types.StringType, Validators: []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(isEntry)},
		Description: "Objects, such as `ConfigMap/shop/prices` or `Namespace/shop`, that are left for another resource and not deleted once this one no longer has them. " +
			"An entry that matches nothing is harmless.",
	}
}

func OptionalMap(description string) schema.Attribute {
	return schema.MapAttribute{Optional: true, ElementType: types.StringType, Description: description}
}

func OptionalObject(description string, fields Attributes, checks ...validator.Object) schema.Attribute {
	return schema.SingleNestedAttribute{Optional: true, Attributes: fields, Description: description, Validators: checks}
}

func OptionalObjects(description string, fields Attributes) schema.Attribute {
	return schema.ListNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: fields}, Description: description}
}

func OneOf(values ...string) validator.String { return stringvalidator.OneOf(values...) }

var IsNamespace = stringvalidator.RegexMatches(regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`),
	"must be a namespace's name: at most 63 lower-case letters, digits and '-'. Of a capt_object, take name and not id")

// IsDuration accepts what time.ParseDuration does, unless it is negative.
type IsDuration struct{}

func (IsDuration) Description(context.Context) string { return "a duration such as 90s, 10m or 2h" }

func (v IsDuration) MarkdownDescription(ctx context.Context) string { return v.Description(ctx) }

func (v IsDuration) ValidateString(ctx context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() {
		return
	}
	if duration, err := time.ParseDuration(req.ConfigValue.ValueString()); err != nil || duration < 0 {
		Report(&resp.Diagnostics, "", input.Invalid(req.Path.String(), "%s is not %s", req.ConfigValue, v.Description(ctx)))
	}
}

// IsDeletionPolicy checks a `deletion_policy`.
var IsDeletionPolicy = OneOf(string(objects.PolicyDelete), string(objects.PolicyAbandon), string(objects.PolicyProtect))

// ErrProtected refuses a destroy.
var ErrProtected = errors.New(`deletion_policy is "protect", so it cannot be destroyed or replaced; apply deletion_policy = "delete" or "abandon" first`)
