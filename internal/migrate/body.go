package migrate

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// fieldsOf writes the items of a typed block with the API's names, and the peer's defaults for those that it lacks.
func (w *writer) fieldsOf(items []item, of reflect.Type) paragraph {
	var fields paragraph
	var written []string
	for _, one := range items {
		if slices.Contains(written, one.name) {
			continue
		}
		written = append(written, one.name)
		target, isKnown := fieldOf(of, one.name)
		switch {
		case of == reflect.TypeFor[networkingv1.IngressBackend]() && strings.HasPrefix(one.name, "service_"):
			written = append(written, "service_name", "service_port")
			fields.add(one, "service = "+w.oldBackend(items))
		case !isKnown:
			w.refuse(one.at, "%s has no counterpart in the API", one.name)
		case one.attribute != nil:
			fields.add(one, target.name+" = "+w.value(one.attribute, target, of))
		case target.name == "" && !one.isDynamic():
			fields.text += w.fieldsOf(w.itemsOf(one.block.Body), of).text
		default:
			text := w.blocksAsValue(blocksNamed(items, one.name), target)
			if target.isList() || one.isDynamic() {
				one.after = ""
			}
			fields.add(one, target.name+" = "+text)
		}
	}
	for _, fallback := range w.defaultsOf(of) {
		if target, _ := fieldOf(of, fallback.attribute); !slices.Contains(written, fallback.attribute) {
			fields.set(target.name, fallback.value)
		}
	}
	if of.Name() == "PodSecurityContext" && !slices.Contains(written, "run_as_non_root") && len(items) > 0 {
		fields.set("runAsNonRoot", when("false", w.isAnySet(items)))
	}
	return fields
}

// isAnySet returns a condition that holds unless all arguments of a block are null or "". The peer then writes no defaults.
func (w *writer) isAnySet(items []item) string {
	var conditions []string
	for _, one := range items {
		if one.attribute == nil {
			return "true"
		}
		if value, isConstant := constant(one.attribute.Expr); isConstant && !value.IsNull() {
			return "true"
		}
		conditions = append(conditions, "can(coalesce("+w.argument(one.attribute.Expr)+"))")
	}
	return strings.Join(conditions, " || ")
}

func (w *writer) blocksAsValue(blocks []item, target field) string {
	object := func(body *hclsyntax.Body) string { return w.fieldsOf(w.itemsOf(body), target.element()).object() }
	switch {
	case target.of.Kind() == reflect.Map:
		// Early versions of the peer had some maps as blocks.
		return w.single(blocks, w.plainObject)
	case target.name == "" || !target.isBlock():
		w.refuse(blocks[0].at, "%s cannot be converted in this form", blocks[0].name)
		return "null"
	case target.element().Name() == "VolumeProjection":
		return w.projections(blocks, target.element())
	case target.isList():
		return w.list(blocks, object)
	}
	return w.single(blocks, object)
}

// projectionOrder is that in which the peer splits one `sources` block into the API's items.
var projectionOrder = []string{"secret", "config_map", "downward_api", "service_account_token"}

func (w *writer) projections(blocks []item, of reflect.Type) string {
	return "flatten(" + w.list(blocks, func(body *hclsyntax.Body) string {
		var lists []string
		for _, name := range projectionOrder {
			target, _ := fieldOf(of, name)
			if sources := blocksNamed(w.itemsOf(body), name); len(sources) > 0 {
				lists = append(lists, w.list(sources, func(source *hclsyntax.Body) string {
					return "{\n" + target.name + " = " + w.fieldsOf(w.itemsOf(source), target.of).object() + "\n}"
				}))
			}
		}
		if len(lists) == 1 {
			return lists[0]
		}
		return "concat([],\n" + strings.Join(append(lists, ")"), ",\n")
	}) + ")"
}

// oldBackend converts that of kubernetes_ingress, whose port is a number or a name.
func (w *writer) oldBackend(items []item) string {
	var service paragraph
	for _, one := range items {
		if one.attribute == nil {
			continue
		}
		value := w.argument(one.attribute.Expr)
		switch {
		case one.name == "service_name":
			service.set("name", value)
		case wholeNumber.MatchString(value):
			service.set("port", "{ number = "+strings.Trim(value, `"`)+" }")
		case strings.HasPrefix(value, `"`) && len(one.attribute.Expr.Variables()) == 0:
			service.set("port", "{ name = "+value+" }")
		default:
			service.set("port", fmt.Sprintf("try({ number = tonumber(%s) }, { name = %[1]s })", value))
		}
	}
	return service.object()
}

var wholeNumber = regexp.MustCompile(`^"?(0|-?[1-9]\d*)"?$`)

// value returns an attribute's expression with the meaning that the peer gives it. capt_object converts other types itself.
func (w *writer) value(attribute *hclsyntax.Attribute, target field, parent reflect.Type) string {
	text := w.expression(attribute.Expr)
	value, isConstant := constant(attribute.Expr)
	fallback := ""
	for _, candidate := range w.defaultsOf(parent) {
		if candidate.attribute == attribute.Name {
			fallback = candidate.value
		}
	}
	isMode := target.isNumber() && (target.name == "mode" || target.name == "defaultMode")
	switch {
	case target.isBlock():
		w.refuse(attribute.SrcRange, "%s is a block, and cannot be converted as an attribute", attribute.Name)
	case isConstant && value.IsNull():
		return cmp.Or(fallback, text)
	case isMode && isConstant:
		return "parseint(" + text + ", 8)"
	case isMode:
		return "try(parseint(" + text + ", 8), null)"
	case fallback != "" && !isConstant:
		return "coalesce(" + w.argument(attribute.Expr) + ", " + fallback + ")"
	case target.of == reflect.TypeFor[[]byte]():
		return "try(base64encode(" + w.argument(attribute.Expr) + "), null)"
	case (target.isNumber() || target.of == reflect.TypeFor[intstr.IntOrString]()) && wholeNumber.MatchString(text):
		return strings.Trim(text, `"`)
	case strings.HasSuffix(target.name, "ClassName") && text == `""`:
		// To the peer that is no class, and to the API a class without a name.
		return "null"
	case strings.HasSuffix(target.name, "ClassName") && !isConstant:
		return "try(coalesce(" + w.argument(attribute.Expr) + "), null)"
	}
	return text
}
