package shared

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// A model is a struct whose fields are framework values with tfsdk tags, or embedded structs of the same sort: its parts.

// modelField is where an attribute goes in a model.
type modelField struct {
	name          string
	index         []int
	attributeType attr.Type
}

// modelFields has a []modelField for each type of model.
var modelFields sync.Map

// Get does what the Get of a configuration, plan or state does. The framework's compiles a regular expression for each
// field on each call, which would be a quarter of the provider's work in an empty plan.
func Get[Model any, Data tfsdk.Config | tfsdk.Plan | tfsdk.State](d Decoder, data Data) *Model {
	state, model := tfsdk.State(data), new(Model)
	var attributes map[string]tftypes.Value
	if Report(d.Diags, "Reading attributes", state.Raw.As(&attributes)) {
		return model
	}
	for _, field := range fieldsOf(reflect.TypeFor[Model](), state) {
		value, err := field.attributeType.ValueFromTerraform(d.Ctx, attributes[field.name])
		if err != nil {
			Report(d.Diags, "Reading attributes", fmt.Errorf("%s: %w", field.name, err))
			continue
		}
		reflect.ValueOf(model).Elem().FieldByIndex(field.index).Set(reflect.ValueOf(value))
	}
	return model
}

// set does what the Set of a plan or state does, and is here for the same reason as Get.
func set[Model any](d Decoder, state *tfsdk.State, model *Model) {
	attributes, attributeTypes := map[string]tftypes.Value{}, map[string]tftypes.Type{}
	for _, field := range fieldsOf(reflect.TypeFor[Model](), *state) {
		value := reflect.ValueOf(model).Elem().FieldByIndex(field.index).Interface().(attr.Value)
		if !field.attributeType.Equal(value.Type(d.Ctx)) {
			Report(d.Diags, "Writing attributes", fmt.Errorf("%s is a %s in place of a %s", field.name, value.Type(d.Ctx), field.attributeType))
			return
		}
		raw, err := value.ToTerraformValue(d.Ctx)
		if Report(d.Diags, "Writing "+field.name, err) {
			return
		}
		attributes[field.name], attributeTypes[field.name] = raw, field.attributeType.TerraformType(d.Ctx)
	}
	state.Raw = tftypes.NewValue(tftypes.Object{AttributeTypes: attributeTypes}, attributes)
}

func fieldsOf(model reflect.Type, state tfsdk.State) (fields []modelField) {
	if known, ok := modelFields.Load(model); ok {
		return known.([]modelField)
	}
	for _, field := range reflect.VisibleFields(model) {
		if name := field.Tag.Get("tfsdk"); name != "" {
			fields = append(fields, modelField{name, field.Index, state.Schema.GetAttributes()[name].GetType()})
		}
	}
	modelFields.Store(model, fields)
	return fields
}

// valuesOf returns the attributes of a part of a model.
func valuesOf[Part any](part Part) (values []attr.Value) {
	for _, field := range reflect.ValueOf(part).Fields() {
		values = append(values, field.Interface().(attr.Value))
	}
	return values
}

// Same tells whether two parts of a model have equal attributes.
func Same[Part any](a, b Part) bool {
	return slices.EqualFunc(valuesOf(a), valuesOf(b), attr.Value.Equal)
}

// AllKnown tells whether nothing in a part of a model is left to be known after apply.
func AllKnown[Part any](ctx context.Context, part Part) bool { return IsKnown(ctx, valuesOf(part)...) }
