package input

import (
	"errors"
	"maps"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// Values is a tree of chart values. Its shape is the user's, so it has no narrower type.
type Values = map[string]any

// ParseValues reads one values file as Helm 3 does: YAML 1.1, and only its first document.
// Empty documents before that one are skipped.
func ParseValues(text string, options ...yaml.JSONOpt) (Values, error) {
	text = Clean(text)
	documents, err := Documents(text)
	if err != nil {
		return nil, err
	}
	values := Values{}
	for i, document := range documents {
		if IsEmpty(document) {
			continue
		}
		if document.Content[0].Kind != yamlv3.MappingNode {
			return nil, errors.New("the top level is not a map; write it as `key: value` lines")
		}
		if i > 0 {
			text = strings.SplitAfterN(text, "\n", document.Line)[document.Line-1]
		}
		if err := yaml.Unmarshal([]byte(text), &values, options...); err != nil {
			// The library's message may quote a value.
			return nil, errors.New("a key or value has no JSON form; quote keys that are null, lists or maps, and values such as .nan")
		}
		break
	}
	return values, nil
}

// Merge lays over on top of base: maps merge, and everything else replaces. Neither argument changes.
func Merge(base, over Values) Values {
	merged := make(Values, len(base)+len(over))
	maps.Copy(merged, base)
	for key, value := range over {
		if overMap, ok := value.(Values); ok {
			baseMap, _ := merged[key].(Values)
			value = Merge(baseMap, overMap)
		}
		merged[key] = value
	}
	return merged
}
