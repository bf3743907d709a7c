package chart

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Values holds every source of chart values, in the order in which they are merged.
type Values struct {
	Files     []string
	Object    input.Values
	Set       []Setting
	SetList   []ListSetting
	Sensitive []Setting
	WriteOnly []Setting
	// KeepWriteOnly leaves the paths of WriteOnly as the release has them, since their revision did not change.
	KeepWriteOnly bool
}

// Setting is one --set. Its type is "auto" (or empty), "string", "literal" or "verbatim".
type Setting struct {
	Name  string `tfsdk:"name"`
	Value string `tfsdk:"value"`
	Type  string `tfsdk:"type"`
}

// ListSetting is one --set with a list.
type ListSetting struct {
	Name  string    `tfsdk:"name"`
	Value []*string `tfsdk:"value"`
}

// Validate reports what is wrong with the values.
func (v Values) Validate() error {
	_, err := v.Merge(nil)
	return err
}

// Merge returns the values to install. installed is what the release has now.
func (v Values) Merge(installed input.Values) (input.Values, error) {
	merged := input.Values{}
	for i, text := range v.Files {
		file, err := input.ParseValues(text)
		if err != nil {
			return nil, input.Invalid(fmt.Sprintf("values[%d]", i), "%w", err)
		}
		merged = input.Merge(merged, file)
	}
	merged = input.Merge(merged, v.Object)
	lists := make([]Setting, len(v.SetList))
	for i, list := range v.SetList {
		lists[i] = list.setting()
	}
	writeOnly := input.Values{}
	for _, layer := range []struct {
		attribute string
		settings  []Setting
		into      input.Values
	}{{"set", v.Set, merged}, {"set_list", lists, merged}, {"set_sensitive", v.Sensitive, merged}, {"set_wo", v.WriteOnly, writeOnly}} {
		for i, setting := range layer.settings {
			// The parser's message quotes parts of the value, so it is not passed on.
			if setting.applyTo(layer.into) != nil {
				return nil, input.Invalid(fmt.Sprintf("%s[%d]", layer.attribute, i),
					`%q or its value is not valid for Helm's --set; check the path, and set type = "verbatim" or write a comma in the value as \\,`, setting.Name)
			}
		}
	}
	if v.KeepWriteOnly {
		keepLeaves(writeOnly, installed)
	}
	return input.Merge(merged, writeOnly), nil
}

func (l ListSetting) setting() Setting {
	var items []string
	for _, item := range l.Value {
		if item != nil {
			items = append(items, *item)
		}
	}
	return Setting{Name: l.Name, Value: "{" + strings.Join(items, ",") + "}"}
}

var escapeSetting = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `{`, `\{`)

// Warnings tells of values that will not reach the chart as they were written. It shows none of them.
func (v Values) Warnings() []string {
	warnings := input.IgnoredDocuments(v.Files)
	for attribute, settings := range map[string][]Setting{"set_sensitive": v.Sensitive, "set_wo": v.WriteOnly} {
		for i, setting := range settings {
			parsed := input.Values{}
			if setting.Value != "" && setting.applyTo(parsed) == nil && !slices.Equal(leavesOf(parsed), []string{setting.Value}) {
				warnings = append(warnings, fmt.Sprintf("%s[%d]: the value of %q is changed by the syntax of Helm's --set\n"+
					`If it is meant as it stands, set type = "verbatim".`, attribute, i, setting.Name))
			}
		}
	}
	return warnings
}

// leavesOf returns the scalars of a tree as text.
func leavesOf(value any) (leaves []string) {
	switch value := value.(type) {
	case nil:
	case input.Values:
		for _, child := range value {
			leaves = append(leaves, leavesOf(child)...)
		}
	case []any:
		for _, item := range value {
			leaves = append(leaves, leavesOf(item)...)
		}
	case float64:
		leaves = []string{strconv.FormatFloat(value, 'f', -1, 64)}
	default:
		leaves = []string{fmt.Sprint(value)}
	}
	return leaves
}

func (s Setting) applyTo(values input.Values) error {
	switch s.Type {
	case "string":
		return strvals.ParseIntoString(s.Name+"="+s.Value, values)
	case "verbatim":
		return strvals.ParseIntoString(s.Name+"="+escapeSetting.Replace(s.Value), values)
	case "literal":
		// As in hashicorp/helm, the name is one top-level key and the value is YAML.
		parsed, err := input.ParseValues("value: " + s.Value)
		if values[s.Name] = parsed["value"]; err != nil || len(parsed) != 1 {
			values[s.Name] = s.Value
		}
		return nil
	}
	return strvals.ParseInto(s.Name+"="+s.Value, values)
}

func keepLeaves(values, installed input.Values) {
	for key, value := range values {
		if branch, ok := value.(input.Values); ok {
			installedBranch, _ := installed[key].(input.Values)
			keepLeaves(branch, installedBranch)
		} else if kept, ok := installed[key]; ok {
			values[key] = kept
		}
	}
}

// SameValues compares values as a release record stores them, where every number is a float.
func SameValues(a, b input.Values) bool {
	return len(a)+len(b) == 0 || input.Digest(AsStored(a)) == input.Digest(AsStored(b))
}

// AsStored returns a copy of values as a release record stores them.
func AsStored(values input.Values) input.Values {
	stored := input.Values{}
	if encoded, err := json.Marshal(values); err == nil && values != nil {
		_ = json.Unmarshal(encoded, &stored) // What was just encoded decodes.
	}
	return stored
}

var secretKey = regexp.MustCompile(`(?i)(password|passwd|token|secret|(api|access|private|secret|license)[_-]?key)$`)

// shortestEmbedded is the length from which a value counts as secret because a Secret merely contains it.
const shortestEmbedded = 8

// Cloak returns a copy of values with secrets hidden, and those secrets. Terraform does not tell a provider which
// inputs are sensitive, so beyond set_sensitive and set_wo these count too: strings under a key such as "password",
// and strings that the chart put in a Secret.
func (v Values) Cloak(values input.Values, inSecrets input.Secrets) (input.Values, input.Secrets) {
	c := cloaker{inSecrets: inSecrets}
	marked := input.Values{}
	for _, setting := range slices.Concat(v.Sensitive, v.WriteOnly) {
		c.found = append(c.found, setting.Value)
		_ = setting.applyTo(marked) // Merge reports a bad setting.
	}
	cloaked, _ := c.walk("", AsStored(values), marked).(input.Values)
	return cloaked, c.found
}

type cloaker struct{ inSecrets, found input.Secrets }

func (c *cloaker) walk(key string, value, marked any) any {
	switch value := value.(type) {
	case input.Values:
		markedBranch, _ := marked.(input.Values)
		for childKey, child := range value {
			value[childKey] = c.walk(childKey, child, markedBranch[childKey])
		}
		return value
	case []any:
		markedItems, _ := marked.([]any)
		markedItems = append(markedItems, make([]any, len(value))...)
		for i, item := range value {
			value[i] = c.walk(key, item, markedItems[i])
		}
		return value
	case string:
		if marked != nil || value != "" && (secretKey.MatchString(key) || c.isInSecret(value)) {
			c.found = append(c.found, value)
			return input.Hidden
		}
	}
	if _, isFlag := value.(bool); !isFlag && value != nil && (marked != nil || secretKey.MatchString(key)) {
		// A template prints a large number with an exponent.
		c.found = append(append(c.found, fmt.Sprint(value)), leavesOf(value)...)
	}
	if marked != nil {
		return input.Hidden
	}
	return value
}

func (c *cloaker) isInSecret(value string) bool {
	return slices.ContainsFunc(c.inSecrets, func(data string) bool {
		return data == value || len(value) >= shortestEmbedded && strings.Contains(data, value)
	})
}

// Secrets returns what must stay out of messages.
func (v Values) Secrets() input.Secrets {
	merged, _ := v.Merge(nil)
	_, secrets := v.Cloak(merged, nil)
	return secrets
}
