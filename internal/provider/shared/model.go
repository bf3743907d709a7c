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
	// null is the value of most attributes, for which the framework would build and compare the whole type each time.
	// It is nil for a dynamic attribute, whose null may have any type.
	null attr.Value
	// isOutput means that the attribute is computed and has no default.
	isOutput bool
}

// in returns the field of a pointer to a model.
func (f modelField) in(model reflect.Value) reflect.Value { return model.Elem().FieldByIndex(f.index) }

func (f modelField) decode(d Decoder, raw tftypes.Value, model reflect.Value) {
	if f.null != nil && raw.IsNull() {
		f.in(model).Set(reflect.ValueOf(f.null))
		return
	}
	value, err := f.attributeType.ValueFromTerraform(d.Ctx, raw)
	if err != nil {
		Report(d.Diags, "Reading "+f.name, err)
		return
	}
	f.in(model).Set(reflect.ValueOf(value))
}

// modelFields has a []modelField for each type of model.
var modelFields sync.Map

func fieldsOf[Model any](state tfsdk.State) (fields []modelField) {
	model := reflect.TypeFor[Model]()
	if known, ok := modelFields.Load(model); ok {
		return known.([]modelField)
	}
	declared := state.Schema.GetAttributes()
	for _, field := range reflect.VisibleFields(model) {
		if name := field.Tag.Get("tfsdk"); name != "" {
			attributeType := declared[name].GetType()
			isOutput := declared[name].IsComputed() && defaultOf(context.Background(), declared[name]) == nil
			fields = append(fields, modelField{name, field.Index, attributeType, nullOf(attributeType), isOutput})
		}
	}
	modelFields.Store(model, fields)
	return fields
}

func nullOf(attributeType attr.Type) attr.Value {
	ctx := context.Background()
	valueType := attributeType.TerraformType(ctx)
	if valueType.Is(tftypes.DynamicPseudoType) {
		return nil
	}
	null, _ := attributeType.ValueFromTerraform(ctx, tftypes.NewValue(valueType, nil)) // The value has that very type.
	return null
}

// Get does what the Get of a configuration, plan or state does. The framework's compiles a regular expression for each
// field on each call, which would be a quarter of the provider's work in an empty plan.
func Get[Model any, Data tfsdk.Config | tfsdk.Plan | tfsdk.State](d Decoder, data Data) *Model {
	state := tfsdk.State(data)
	model := new(Model)
	var attributes map[string]tftypes.Value
	if err := state.Raw.As(&attributes); err != nil {
		Report(d.Diags, "Reading attributes", err)
		return model
	}
	for _, field := range fieldsOf[Model](state) {
		field.decode(d, attributes[field.name], reflect.ValueOf(model))
	}
	return model
}

// set does what the Set of a plan or state does, and is here for the same reason as Get.
func set[Model any](d Decoder, state *tfsdk.State, model *Model) {
	attributes := map[string]tftypes.Value{}
	attributeTypes := map[string]tftypes.Type{}
	for _, field := range fieldsOf[Model](*state) {
		value := field.in(reflect.ValueOf(model)).Interface().(attr.Value)
		if !field.attributeType.Equal(value.Type(d.Ctx)) {
			Report(d.Diags, "Writing "+field.name, fmt.Errorf("it is a %s in place of a %s", value.Type(d.Ctx), field.attributeType))
			return
		}
		raw, err := value.ToTerraformValue(d.Ctx)
		if err != nil {
			Report(d.Diags, "Writing "+field.name, err)
			return
		}
		attributes[field.name] = raw
		attributeTypes[field.name] = field.attributeType.TerraformType(d.Ctx)
	}
	state.Raw = tftypes.NewValue(tftypes.Object{AttributeTypes: attributeTypes}, attributes)
}

// SetState is the one way in which a model is written. What a failed create has left unknown becomes null.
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
	Report(d.Diags, "Writing state", err)
	state.Raw = known
}

// valuesIn returns the attributes of a model or of a part.
func valuesIn(part reflect.Value) (values []attr.Value) {
	for i := range part.NumField() {
		if part.Type().Field(i).Anonymous {
			values = append(values, valuesIn(part.Field(i))...)
		} else {
			values = append(values, part.Field(i).Interface().(attr.Value))
		}
	}
	return values
}

// Same tells whether two models, or parts of them, have equal attributes.
func Same[Part any](a, b Part) bool {
	return slices.EqualFunc(valuesIn(reflect.ValueOf(a)), valuesIn(reflect.ValueOf(b)), attr.Value.Equal)
}

// AllKnown tells whether nothing in a part of a model is left to be known after apply.
func AllKnown[Part any](ctx context.Context, part Part) bool {
	return IsKnown(ctx, valuesIn(reflect.ValueOf(part))...)
}
