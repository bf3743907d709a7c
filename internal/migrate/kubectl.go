package migrate

import (
	"regexp"
	"slices"
	"strings"
)

// kubectlManifest is the form of kubectl_manifest.
type kubectlManifest struct{}

func (kubectlManifest) newType() string { return "capt_manifests" }

// alwaysOn are the arguments that capt_manifests does not need.
var alwaysOn = []string{"server_side_apply", "force_conflicts", "validate_schema", "wait", "field_manager", "sensitive_fields", "timeouts"}

// writtenKind finds the kind in a document that is written out.
var writtenKind = regexp.MustCompile(`(?m)^\s*"?kind"?\s*[:=]\s*"?[A-Z]\w+`)

func (kubectlManifest) arguments(w *writer, r *resource) string {
	var arguments paragraph
	text := r.Body.Attributes["yaml_body"]
	if text == nil {
		w.refuse(r.DefRange(), "it has no yaml_body")
		return ""
	}
	source := w.file.source(text.Expr.Range())
	for _, one := range w.ownItems(r) {
		value := ""
		if one.attribute != nil {
			value = w.operand(one.attribute.Expr)
		}
		switch {
		case slices.Contains(alwaysOn, one.name), one.name == "force_new" && value == "false":
		case one.name == "yaml_body":
			value = w.expression(text.Expr)
			// The peer hides all of it. That stays so unless it plainly has no secret.
			if !writtenKind.MatchString(source) || strings.Contains(source, "Secret") || r.Body.Attributes["sensitive_fields"] != nil {
				value = "sensitive(" + w.argument(text.Expr) + ")"
			}
			arguments.add(one, "yaml = "+value)
		case one.name == "override_namespace" && writtenKind.MatchString(source) && !strings.Contains(source, "namespace"):
			arguments.add(one, "namespace = "+value)
		case one.name == "wait_for_rollout":
			arguments.add(one, "wait = "+value)
		case one.name == "apply_only":
			if policy := when(`"abandon"`, orDefault(value, "false")); policy != "" {
				arguments.add(one, "deletion_policy = "+policy)
			}
		case one.name == "ignore_fields" && one.attribute != nil:
			w.ignoreFields(one.attribute)
		default:
			w.refuse(one.at, "%s has no exact counterpart", one.name)
		}
	}
	if seconds := w.timeout(r, 0); seconds != "" {
		arguments.set("timeout", seconds)
	}
	return arguments.String()
}

func (kubectlManifest) reference(_ *resource, path []step) *rewording {
	switch name := path[0].name; name {
	case "name", "namespace", "kind", "api_version":
		return &rewording{used: 1, path: ".objects[0]." + name}
	case "yaml_body":
		return &rewording{used: 1, path: ".yaml"}
	}
	return nil
}

// ignored leaves the resource: state from a move has the text, but drift.ignore cannot name all of it.
func (kubectlManifest) ignored(*resource, []step) (ignoring, bool) { return ignoring{}, false }
