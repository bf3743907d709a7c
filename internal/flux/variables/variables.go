// Package variables fills ${name} into YAML by Flux's syntax, but so that no value can change the structure.
package variables

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	yaml "go.yaml.in/yaml/v3"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Variable is the value of a variable.
type Variable struct {
	Value     string
	Sensitive bool
}

// Set holds variables by name.
type Set map[string]Variable

// Add sets variables, over any of the same name.
func (v Set) Add(values map[string]string, sensitive bool) {
	for name, value := range values {
		v[name] = Variable{Value: value, Sensitive: sensitive}
	}
}

// Secrets returns the sensitive values.
func (v Set) Secrets() (secrets redact.Secrets) {
	for _, variable := range v {
		if variable.Sensitive {
			secrets = append(secrets, variable.Value)
		}
	}
	return secrets
}

var variableName = regexp.MustCompile(`^[_a-zA-Z][_a-zA-Z0-9]*$`)

// IsName tells whether a variable can have a name.
func IsName(name string) bool { return variableName.MatchString(name) }

// CheckNames refuses a variable that no expression could name.
func (v Set) CheckNames() error {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if !IsName(name) {
			return input.Invalid("variables", "%q is not a variable's name; use letters, digits and '_', and no digit first", name)
		}
	}
	return nil
}

// FillValues merges a chart's values, and returns them in two parts: those that hold a sensitive variable, and the rest.
func (v Set) FillValues(files []string, object input.Values) (inline, secret input.Values, err error) {
	t, err := parseTemplate(files, object)
	if err != nil {
		return nil, nil, err
	}
	s := &substitution{template: t, variables: v}
	inline, secret = s.split(t.tree)
	return inline, secret, errors.Join(s.faults...)
}

// CheckSyntax checks the expressions in values whose variables are not known yet.
func CheckSyntax(files []string, object input.Values) error {
	_, err := parseTemplate(files, object)
	return err
}

// template is values with each ${…} replaced by a placeholder. The YAML is parsed in that form and the variables go
// into the parsed tree, so no value can change the structure.
type template struct {
	// tag starts each placeholder, and occurs nowhere in the user's text.
	tag         string
	expressions []expression
	tree        input.Values
}

type expression struct {
	text, attribute string
	// unquoted expressions may give a number or a boolean, as they would in Flux.
	unquoted bool
}

func newTemplate(usersText string) *template {
	t := &template{tag: "captvar", tree: input.Values{}}
	for strings.Contains(usersText, t.tag) {
		t.tag += "z"
	}
	return t
}

func parseTemplate(files []string, object input.Values) (*template, error) {
	t := newTemplate(strings.Join(files, "") + fmt.Sprint(object))
	for i, text := range files {
		attribute := fmt.Sprintf("values[%d]", i)
		masked := t.mask(input.Clean(text), attribute)
		file, err := input.ParseValues(masked, func(d *json.Decoder) *json.Decoder { d.UseNumber(); return d })
		if err != nil {
			return nil, input.Invalid(attribute, "%w", err)
		}
		documents, _ := input.Documents(masked) // ParseValues has accepted the text.
		for _, document := range documents {
			t.noteUnquoted(document)
		}
		t.tree = input.Merge(t.tree, file)
	}
	masked, _ := mapTexts(object, func(text string) string { return t.mask(text, "values_object") }).(input.Values)
	t.tree = input.Merge(t.tree, masked)
	return t, nil
}

// escape stands for a literal ${.
const escape = "$${"

// mask replaces each expression and each escape with a placeholder.
func (t *template) mask(text, attribute string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		if !found {
			return out.String() + text
		}
		end := closingBrace(after)
		masked := "${" + after[:end]
		if literal, isEscaped := strings.CutSuffix(before, "$"); isEscaped {
			before = literal
			masked = escape
			end = 0
		}
		fmt.Fprintf(&out, "%s%s%dx", before, t.tag, len(t.expressions))
		t.expressions = append(t.expressions, expression{text: masked, attribute: attribute})
		text = after[end:]
	}
}

// closingBrace returns the position after the brace that ends an expression, or the end of the line.
func closingBrace(text string) int {
	depth := 1
	for i, c := range text {
		switch {
		case c == '\n':
			return i
		case c == '{' && i > 0 && text[i-1] == '$':
			depth++
		case c == '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// mapTexts returns a copy of a tree with each key and each string replaced.
func mapTexts(tree any, replace func(string) string) any {
	switch tree := tree.(type) {
	case string:
		return replace(tree)
	case input.Values:
		mapped := input.Values{}
		for key, child := range tree {
			mapped[replace(key)] = mapTexts(child, replace)
		}
		return mapped
	case []any:
		mapped := make([]any, len(tree))
		for i, item := range tree {
			mapped[i] = mapTexts(item, replace)
		}
		return mapped
	}
	return tree
}

func (t *template) noteUnquoted(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Style == 0 {
		t.expand(node.Value, func(e *expression) string { e.unquoted = true; return "" })
	}
	for _, child := range node.Content {
		t.noteUnquoted(child)
	}
}

// expand replaces each placeholder in text with what replace gives for its expression.
func (t *template) expand(text string, replace func(*expression) string) string {
	parts := strings.Split(text, t.tag)
	for i, part := range parts[1:] {
		number, rest, _ := strings.Cut(part, "x")
		if index, err := strconv.Atoi(number); err == nil && index < len(t.expressions) {
			parts[i+1] = replace(&t.expressions[index]) + rest
		}
	}
	return strings.Join(parts, "")
}

// substitution fills a template in.
type substitution struct {
	*template
	variables Set
	faults    []error
}

// split divides maps key by key. A list goes to one side whole, since Helm does not merge lists.
func (s *substitution) split(tree input.Values) (inline, secret input.Values) {
	inline = input.Values{}
	secret = input.Values{}
	for _, masked := range slices.Sorted(maps.Keys(tree)) {
		key, secretKey, _ := s.text(masked)
		if branch, ok := tree[masked].(input.Values); ok && !secretKey {
			inlineBranch, secretBranch := s.split(branch)
			if len(secretBranch) > 0 {
				secret[key] = secretBranch
			}
			if len(inlineBranch) > 0 || len(secretBranch) == 0 {
				inline[key] = inlineBranch
			}
		} else if value, sensitive := s.value(tree[masked]); sensitive || secretKey {
			secret[key] = value
		} else {
			inline[key] = value
		}
	}
	return inline, secret
}

func (s *substitution) value(masked any) (value any, sensitive bool) {
	switch masked := masked.(type) {
	case input.Values:
		inline, secret := s.split(masked)
		return input.Merge(inline, secret), len(secret) > 0
	case []any:
		items := make([]any, len(masked))
		for i, item := range masked {
			var itemSensitive bool
			items[i], itemSensitive = s.value(item)
			sensitive = sensitive || itemSensitive
		}
		return items, sensitive
	case json.Number:
		return scalar(masked.String(), masked), false
	case string:
		text, sensitive, unquoted := s.text(masked)
		if unquoted {
			return scalar(text, text), sensitive
		}
		return text, sensitive
	}
	return masked, false
}

// scalar returns a number or boolean only if that loses nothing: 1.10 and 007 stay text.
func scalar(text string, otherwise any) any {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(whole, 10) == text {
		return whole
	}
	if fraction, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") && strconv.FormatFloat(fraction, 'f', -1, 64) == text {
		return fraction
	}
	if text == "true" || text == "false" {
		return text == "true"
	}
	return otherwise
}

func (s *substitution) text(masked string) (text string, sensitive, unquoted bool) {
	text = s.expand(masked, func(e *expression) string {
		if e.text == escape {
			return "${"
		}
		unquoted = e.unquoted
		var missing string
		value, err := envsubst.Eval(e.text, func(name string) (string, bool) {
			variable, ok := s.variables[name]
			sensitive = sensitive || variable.Sensitive
			if !ok {
				missing = name
			}
			return variable.Value, ok
		})
		if err != nil && missing != "" {
			s.faults = append(s.faults, input.Invalid(e.attribute, "variable %q is not set; add it to variables or sensitive_variables, "+
				"give it a default as in ${%s:=text}, or write $${ for a literal ${", missing, missing))
		} else if err != nil {
			s.faults = append(s.faults, input.Invalid(e.attribute, "%s is not a variable; write ${name} or ${name:=default} with letters, digits and '_' "+
				"in the name, or $${ for a literal ${", e.text[:min(len(e.text), 60)]))
		}
		return value
	})
	return text, sensitive, unquoted
}
