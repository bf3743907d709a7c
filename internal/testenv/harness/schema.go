package harness

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// schema has the attributes of a resource, or of a nested object, by their names.
type schema map[string]attribute

type attribute struct {
	// inputType is valueType with the nested attributes optional that may be left out.
	valueType, inputType                     cty.Type
	required, computed, sensitive, writeOnly bool
	// nested is nil unless the attribute has attributes of its own.
	nested schema
}

func schemaOf(declared []*tfprotov6.SchemaAttribute) schema {
	s := schema{}
	for _, d := range declared {
		a := attribute{required: d.Required, computed: d.Computed, sensitive: d.Sensitive, writeOnly: d.WriteOnly}
		if d.NestedType == nil {
			a.inputType = must(ctyjson.UnmarshalType(must(d.Type.MarshalJSON()))) //nolint:staticcheck // It is the protocol's own encoding.
		} else {
			a.nested = schemaOf(d.NestedType.Attributes)
			a.inputType = a.nested.inputType(d.NestedType.Nesting)
		}
		a.valueType = a.inputType.WithoutOptionalAttributesDeep()
		s[d.Name] = a
	}
	return s
}

func (s schema) inputType(nesting tfprotov6.SchemaObjectNestingMode) cty.Type {
	types := map[string]cty.Type{}
	var optional []string
	for name, a := range s {
		types[name] = a.inputType
		if !a.required {
			optional = append(optional, name)
		}
	}
	object := cty.ObjectWithOptionalAttrs(types, optional)
	switch nesting {
	case tfprotov6.SchemaObjectNestingModeList:
		return cty.List(object)
	case tfprotov6.SchemaObjectNestingModeMap:
		return cty.Map(object)
	}
	return object
}

func (s schema) valueType() cty.Type {
	types := map[string]cty.Type{}
	for name, a := range s {
		types[name] = a.valueType
	}
	return cty.Object(types)
}

func (s schema) null() cty.Value { return cty.NullVal(s.valueType()) }

// evaluate returns a block's value, and names the attributes that hold something sensitive.
func (s schema) evaluate(written hclsyntax.Attributes, context *hcl.EvalContext) (config cty.Value, sensitive []string, err error) {
	values := map[string]cty.Value{}
	for name, a := range s {
		if a.required && written[name] == nil {
			return cty.NilVal, nil, fmt.Errorf("the argument %q is required", name)
		}
		values[name] = cty.NullVal(a.valueType)
	}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		a, isDeclared := s[name]
		if !isDeclared {
			return cty.NilVal, nil, fmt.Errorf("an argument named %q is not expected here", name)
		}
		marked, diags := written[name].Expr.Value(context)
		if diags.HasErrors() {
			return cty.NilVal, nil, diags
		}
		value, marks := marked.UnmarkDeep()
		if len(marks) > 0 {
			sensitive = append(sensitive, name)
		}
		values[name], err = convert.Convert(value, a.inputType)
		if err != nil {
			return cty.NilVal, nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return cty.ObjectVal(values), sensitive, nil
}

func isPresent(value cty.Value) bool { return value.IsKnown() && !value.IsNull() }

// attributeOf gives null for an attribute of an object that is not there.
func (s schema) attributeOf(object cty.Value, name string) cty.Value {
	if !isPresent(object) {
		return cty.NullVal(s[name].valueType)
	}
	return object.GetAttr(name)
}

// propose returns the configuration with the prior value of each computed attribute that it leaves out.
func (s schema) propose(prior, config cty.Value) cty.Value {
	proposed := map[string]cty.Value{}
	for name, a := range s {
		value := config.GetAttr(name)
		switch {
		case a.computed && value.IsNull():
			value = s.attributeOf(prior, name)
		case len(a.nested) > 0 && a.valueType.IsObjectType() && isPresent(value):
			value = a.nested.propose(s.attributeOf(prior, name), value)
		}
		proposed[name] = value
	}
	return cty.ObjectVal(proposed)
}

// checkPlan refuses a planned value that is neither the configured nor the prior one, unless it is the provider's to give.
func (s schema) checkPlan(prior, config, planned cty.Value) error {
	for name, a := range s {
		was := s.attributeOf(prior, name)
		configured := config.GetAttr(name)
		value := planned.GetAttr(name)
		switch {
		case a.writeOnly && !value.IsNull():
			return fmt.Errorf("the write-only %s is planned", name)
		case a.writeOnly, isSame(value, configured), a.computed && configured.IsNull():
		case isSame(value, was) && !was.IsNull() && !configured.IsNull():
		case a.nested != nil && isPresent(value) && isPresent(configured):
			if err := a.checkNestedPlan(was, configured, value); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		default:
			return fmt.Errorf("the planned %s is not the configured one", name)
		}
	}
	return nil
}

func (a attribute) checkNestedPlan(prior, config, planned cty.Value) error {
	if a.valueType.IsObjectType() {
		return a.nested.checkPlan(prior, config, planned)
	}
	if planned.LengthInt() != config.LengthInt() {
		return fmt.Errorf("%d entries are planned for %d", planned.LengthInt(), config.LengthInt())
	}
	for key, entry := range config.Elements() {
		was := a.nested.null()
		if isPresent(prior) && prior.HasIndex(key).True() {
			was = prior.Index(key)
		}
		if !isPresent(entry) {
			continue
		}
		if err := a.nested.checkPlan(was, entry, planned.Index(key)); err != nil {
			return err
		}
	}
	return nil
}

// isSame ignores what HCL has worked out about unknown values, which a provider does not send back.
func isSame(a, b cty.Value) bool {
	return checkKept("", a, b) == nil && checkKept("", b, a) == nil
}

// checkKept refuses a value that differs from what was known of it when it was promised.
func checkKept(path string, promised, actual cty.Value) error {
	broken := fmt.Errorf("%s is not what was planned", path)
	kind := promised.Type()
	switch {
	case !promised.IsKnown(), promised.IsNull() && actual.IsKnown() && actual.IsNull():
		return nil
	case promised.IsNull() || !isPresent(actual):
		return broken
	case kind.IsSetType() && !promised.IsWhollyKnown():
		return nil
	case kind.IsPrimitiveType() || kind.IsSetType():
		if !promised.RawEquals(actual) {
			return broken
		}
		return nil
	case !actual.CanIterateElements() || promised.LengthInt() != actual.LengthInt():
		return broken
	}
	promisedParts := partsOf(promised)
	actualParts := partsOf(actual)
	for step, part := range promisedParts {
		actualPart, exists := actualParts[step]
		if !exists {
			return broken
		}
		if err := checkKept(path+step, part, actualPart); err != nil {
			return err
		}
	}
	return nil
}

// partsOf returns the attributes or elements of a value by their steps in a path, such as ".name" or "[0]".
func partsOf(whole cty.Value) map[string]cty.Value {
	parts := map[string]cty.Value{}
	for key, part := range whole.Elements() {
		if key.Type() == cty.String && !whole.Type().IsSetType() {
			parts["."+key.AsString()] = part
		} else {
			parts[fmt.Sprintf("[%d]", len(parts))] = part
		}
	}
	return parts
}
