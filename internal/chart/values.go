package chart

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Values holds every source of chart values, in the order in which they are merged.
type Values struct {
	Files          []string
	SensitiveFiles []string
	WriteOnlyFile  string
	Object         input.Values
	Set            []Setting
	SetList        []ListSetting
	Sensitive      []Setting
	WriteOnly      []Setting
	// KeepWriteOnly leaves the paths of WriteOnly as the release has them, since their revision did not change.
	// KeepWriteOnlyFile does so for those of WriteOnlyFile.
	KeepWriteOnly, KeepWriteOnlyFile bool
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
	plain, plainErr := mergeFiles("values", v.Files)
	sensitive, sensitiveErr := mergeFiles("values_sensitive", v.SensitiveFiles)
	unseen, unseenErr := v.parseWriteOnlyFile()
	if err := cmp.Or(plainErr, sensitiveErr, unseenErr); err != nil {
		return nil, err
	}
	if v.KeepWriteOnlyFile {
		keepLeaves(unseen, installed)
	}
	merged := input.Merge(input.Merge(input.Merge(plain, sensitive), unseen), v.Object)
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

// HasWriteOnly tells whether some of the values must reach no state.
func (v Values) HasWriteOnly() bool { return len(v.WriteOnly) > 0 || v.WriteOnlyFile != "" }

func (v Values) parseWriteOnlyFile() (input.Values, error) {
	file, err := input.ParseValues(v.WriteOnlyFile)
	if err != nil {
		return nil, input.Invalid("values_wo", "%w", err)
	}
	return file, nil
}

// secretFiles returns the values of all texts that are declared secret. Merge reports what is bad in them.
func (v Values) secretFiles() input.Values {
	sensitive, _ := mergeFiles("", v.SensitiveFiles)
	unseen, _ := v.parseWriteOnlyFile()
	return input.Merge(sensitive, unseen)
}

func mergeFiles(attribute string, texts []string) (input.Values, error) {
	merged := input.Values{}
	for i, text := range texts {
		file, err := input.ParseValues(text)
		if err != nil {
			return nil, input.Invalid(fmt.Sprintf("%s[%d]", attribute, i), "%w", err)
		}
		merged = input.Merge(merged, file)
	}
	return merged, nil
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
	warnings := append(input.IgnoredDocuments("values", v.Files), input.IgnoredDocuments("values_sensitive", v.SensitiveFiles)...)
	warnings = append(warnings, input.IgnoredDocuments("values_wo", []string{v.WriteOnlyFile})...)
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
		values[s.Name] = parsed["value"]
		if err != nil || len(parsed) != 1 {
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

// Dropped returns the paths that before has and after lacks.
func Dropped(before, after input.Values) (paths []string) {
	for _, key := range slices.Sorted(maps.Keys(before)) {
		kept, exists := after[key]
		keptBranch, keptIsBranch := kept.(input.Values)
		switch branch, isBranch := before[key].(input.Values); {
		case isBranch && (keptIsBranch || !exists):
			for _, path := range Dropped(branch, keptBranch) {
				paths = append(paths, key+"."+path)
			}
		case !exists:
			paths = append(paths, key)
		}
	}
	return paths
}
