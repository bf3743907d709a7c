package shared

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Decoder turns Terraform values into the feature packages' plain types. Null and unknown both become empty.
type Decoder struct {
	Ctx   context.Context
	Diags *diag.Diagnostics
}

// NewDecoder returns a decoder that reports to diags.
func NewDecoder(ctx context.Context, diags *diag.Diagnostics) Decoder {
	return Decoder{Ctx: ctx, Diags: diags}
}

// Add adds diagnostics.
func (d Decoder) Add(diags diag.Diagnostics) { d.Diags.Append(diags...) }

// OK tells whether there has been no error so far.
func (d Decoder) OK() bool { return !d.Diags.HasError() }

func Object[T any](d Decoder, value types.Object) *T {
	if value.IsNull() || value.IsUnknown() {
		return nil
	}
	decoded := new(T)
	d.Add(value.As(d.Ctx, decoded, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true, UnhandledUnknownAsEmpty: true}))
	return decoded
}

type collection interface {
	attr.Value
	ElementsAs(ctx context.Context, target any, allowUnhandled bool) diag.Diagnostics
}

func Elements[T any](d Decoder, value collection) (decoded T) {
	if !value.IsNull() && !value.IsUnknown() {
		d.Add(value.ElementsAs(d.Ctx, &decoded, true))
	}
	return decoded
}

func OrZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// IsKnown tells whether no part of the values is left to be known after apply.
func IsKnown(ctx context.Context, values ...attr.Value) bool {
	for _, value := range values {
		if raw, err := value.ToTerraformValue(ctx); err != nil || !raw.IsFullyKnown() {
			return false
		}
	}
	return true
}

func Seconds(value types.Int64) time.Duration { return time.Duration(value.ValueInt64()) * time.Second }

func StringValues(texts []string) []attr.Value {
	values := make([]attr.Value, len(texts))
	for i, text := range texts {
		values[i] = types.StringValue(text)
	}
	return values
}

func StringList(texts []string) types.List {
	return types.ListValueMust(types.StringType, StringValues(texts))
}

func StringMap(texts map[string]string) types.Map {
	values := make(map[string]attr.Value, len(texts))
	for key, text := range texts {
		values[key] = types.StringValue(text)
	}
	return types.MapValueMust(types.StringType, values)
}

func NullIfEmpty(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

// ValuesObject decodes a `values_object`.
func ValuesObject(d Decoder, value types.Dynamic) input.Values {
	return PlainObject(d, "values_object", value, "put YAML text in `values`")
}

// PlainObject decodes a dynamic attribute that must be an object. forText says what to do with a text instead.
func PlainObject(d Decoder, attribute string, value types.Dynamic, forText string) input.Values {
	raw, err := value.ToTerraformValue(d.Ctx)
	var plain any
	if err == nil {
		plain, err = plainValue(raw, 0)
	}
	values, isMap := plain.(input.Values)
	if err == nil && plain != nil && !isMap {
		err = errors.New("this is not an object; write it as { key = value }, or " + forText)
	}
	if err != nil {
		Report(d.Diags, "", input.Invalid(attribute, "%w", err))
	}
	return values
}

func plainValue(value tftypes.Value, depth int) (_ any, err error) {
	var text string
	var flag bool
	var number big.Float
	var items []tftypes.Value
	var fields map[string]tftypes.Value
	switch {
	case depth > input.MaxYAMLDepth:
		return nil, fmt.Errorf("this is nested deeper than the limit of %d levels; flatten it", input.MaxYAMLDepth)
	case value.IsNull() || !value.IsKnown():
		return nil, nil
	case value.As(&text) == nil:
		return text, nil
	case value.As(&flag) == nil:
		return flag, nil
	case value.As(&number) == nil:
		return plainNumber(&number)
	case value.As(&items) == nil:
		list := make([]any, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			list[i], err = plainValue(items[i], depth+1)
		}
		return list, err
	}
	tree := input.Values{}
	err = value.As(&fields)
	for key, field := range fields {
		if err == nil {
			tree[key], err = plainValue(field, depth+1)
		}
	}
	return tree, err
}

func plainNumber(number *big.Float) (any, error) {
	if whole, accuracy := number.Int64(); accuracy == big.Exact {
		return whole, nil
	}
	if fraction, _ := number.Float64(); !math.IsInf(fraction, 0) {
		return fraction, nil
	}
	return nil, errors.New("a number is too large for JSON; quote it")
}

// TerraformValue converts decoded JSON as jsondecode does.
func TerraformValue(ctx context.Context, value any) attr.Value {
	switch value := value.(type) {
	case nil:
		return types.StringNull()
	case bool:
		return types.BoolValue(value)
	case int64:
		return types.NumberValue(new(big.Float).SetInt64(value))
	case float64:
		// Through its shortest decimal form, so that 0.1 equals HCL's 0.1.
		number, _ := new(big.Float).SetPrec(512).SetString(fmt.Sprint(value))
		return types.NumberValue(number)
	case []any:
		itemTypes := make([]attr.Type, len(value))
		items := make([]attr.Value, len(value))
		for i, item := range value {
			items[i] = TerraformValue(ctx, item)
			itemTypes[i] = items[i].Type(ctx)
		}
		return types.TupleValueMust(itemTypes, items)
	case map[string]any:
		fieldTypes := map[string]attr.Type{}
		fields := map[string]attr.Value{}
		for key, field := range value {
			fields[key] = TerraformValue(ctx, field)
			fieldTypes[key] = fields[key].Type(ctx)
		}
		return types.ObjectValueMust(fieldTypes, fields)
	}
	return types.StringValue(fmt.Sprint(value))
}
