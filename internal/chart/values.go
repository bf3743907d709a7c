package chart

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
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

// Setting is one --set. Its type is "auto" (or empty), "string" or "literal".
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
					`%q or its value is not valid for Helm's --set; write a comma in the value as \\, and check the path, or use values_object`, setting.Name)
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

func (s Setting) applyTo(values input.Values) error {
	switch s.Type {
	case "string":
		return strvals.ParseIntoString(s.Name+"="+s.Value, values)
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
