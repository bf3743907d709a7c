package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// Values is a tree of chart values. Its shape is the user's, so it has no narrower type.
type Values = map[string]any

// FirstDocument returns the first document of a text that is not empty, which must be a map, and how many follow it.
// It returns "" if there is none.
func FirstDocument(text string) (first string, ignored int, err error) {
	text = Clean(text)
	documents, err := Documents(text)
	if errors.Is(err, errNotYAML) && json.Valid([]byte(text)) {
		return asYAML(text)
	} else if err != nil {
		return "", 0, err
	}
	at := slices.IndexFunc(documents, func(document *yamlv3.Node) bool { return !IsEmpty(document) })
	if at < 0 {
		return "", 0, nil
	}
	document := documents[at]
	if document.Content[0].Kind != yamlv3.MappingNode {
		return "", 0, errors.New("the top level is not a map; write it as `key: value` lines")
	}
	if at > 0 {
		text = strings.SplitAfterN(text, "\n", document.Line)[document.Line-1]
	}
	first, err = withoutAliases(text, documents[at:at+1])
	return first, countYAML(documents) - 1, err
}

// asYAML rewrites JSON that has escapes which YAML lacks.
func asYAML(text string) (first string, ignored int, err error) {
	var content any
	if err := utiljson.Unmarshal([]byte(text), &content); err != nil {
		return "", 0, err
	}
	rewritten, err := yamlv3.Marshal(content)
	if err != nil {
		return "", 0, err
	}
	return FirstDocument(string(rewritten))
}

// ParseValues reads one values file as Helm 3 does: YAML 1.1, and only its first document.
// Empty documents before that one are skipped.
func ParseValues(text string, options ...yaml.JSONOpt) (Values, error) {
	first, _, err := FirstDocument(text)
	if err != nil {
		return nil, err
	}
	values := Values{}
	if first != "" && yaml.Unmarshal([]byte(first), &values, options...) != nil {
		// The library's message may quote a value.
		return nil, errors.New("a key or value has no JSON form; quote keys that are null, lists or maps, and values such as .nan")
	}
	return values, nil
}

// IgnoredDocuments warns of each values text that has more than the one document that counts.
func IgnoredDocuments(attribute string, texts []string) (warnings []string) {
	for i, text := range texts {
		if _, ignored, _ := FirstDocument(text); ignored > 0 {
			warnings = append(warnings, fmt.Sprintf("%s[%d]: only the first of its %d documents is used\n"+
				"Helm 4 would merge them all. Give each as an entry of its own.", attribute, i, ignored+1))
		}
	}
	return warnings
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
