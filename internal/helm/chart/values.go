package chart

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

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
	// BesideWriteOnly is the other values of the last apply, if that had write-only ones. Otherwise it is nil.
	BesideWriteOnly *Values
	// KeepsAbsentWriteOnly keeps those of them that are not given now, since their revision did not change.
	KeepsAbsentWriteOnly bool
	// inherited is set by Inherit.
	inherited input.Values
}

// Validate reports what is wrong with the values.
func (v Values) Validate() error {
	_, err := v.Merge(nil)
	return err
}

// settingsLayer is one of the `set` attributes.
type settingsLayer struct {
	attribute string
	settings  []Setting
}

func (v Values) layers() []settingsLayer {
	lists := make([]Setting, len(v.SetList))
	for i, list := range v.SetList {
		lists[i] = list.setting()
	}
	return []settingsLayer{{"set", v.Set}, {"set_list", lists}, {"set_sensitive", v.Sensitive}, {"set_wo", v.WriteOnly}}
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
		keepLeaves(unseen, AsStored(installed))
	}
	merged := input.Merge(input.Merge(input.Merge(plain, sensitive), unseen), copyOf(v.Object))
	for _, layer := range v.layers() {
		for i, setting := range layer.settings {
			// The parser's message quotes parts of the value, so it is not passed on.
			if setting.applyTo(merged) != nil {
				return nil, input.Invalid(fmt.Sprintf("%s[%d]", layer.attribute, i),
					`%q or its value is not valid for Helm's --set; check the path, and set type = "verbatim" or write a comma in the value as \\,`, setting.Name)
			}
		}
	}
	if v.KeepWriteOnly {
		keepAt(pathsOf(v.WriteOnly), merged, installed)
	}
	if !v.KeepsAbsentWriteOnly || len(v.inherited) == 0 || installed == nil {
		return merged, nil
	}
	before, err := v.BesideWriteOnly.Merge(nil)
	merged, _ = withEdits(installed, before, merged).(input.Values)
	return merged, err
}

// copyOf returns a deep copy of values, so that a setting does not write into the lists of its source.
func copyOf(values input.Values) input.Values {
	copied, _ := mapScalars(values, func(scalar any) any { return scalar }).(input.Values)
	return copied
}

// HasWriteOnly tells whether some of the values must reach no state.
func (v Values) HasWriteOnly() bool {
	return len(v.WriteOnly) > 0 || v.WriteOnlyFile != "" || len(v.inherited) > 0
}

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
	return input.Merge(v.inherited, input.Merge(sensitive, unseen))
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
