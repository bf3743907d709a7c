package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// Values is a tree of chart values. Its shape is the user's, so it has no narrower type.
type Values = map[string]any

// Maps returns the text of each document that is not empty. Each must be a map.
func Maps(text string) (texts []string, err error) {
	text = Clean(text)
	documents, err := Documents(text)
	if errors.Is(err, errNotYAML) && json.Valid([]byte(text)) {
		return asYAML(text)
	} else if err != nil {
		return nil, err
	}
	lines := linesOf.FindAllString(text, -1)
	for i, document := range documents {
		if IsEmpty(document) {
			continue
		}
		if document.Content[0].Kind != yamlv3.MappingNode {
			return nil, errors.New("the top level is not a map; write it as `key: value` lines")
		}
		end := len(lines)
		if i+1 < len(documents) {
			end = documents[i+1].Line - 1
		}
		texts = append(texts, strings.Join(lines[document.Line-1:end], ""))
	}
	return texts, nil
}

// linesOf splits a cleaned text as the YAML parser counts its lines.
var linesOf = regexp.MustCompile(`[^\n\x{85}\x{2028}\x{2029}]*(?:[\n\x{85}\x{2028}\x{2029}]|$)`)

// asYAML rewrites JSON that has escapes which YAML lacks.
func asYAML(text string) ([]string, error) {
	var content any
	if err := utiljson.Unmarshal([]byte(text), &content); err != nil {
		return nil, err
	}
	rewritten, err := yamlv3.Marshal(content)
	if err != nil {
		return nil, err
	}
	return Maps(string(rewritten))
}

// ParseValues reads one values file as Helm 4 does: as YAML 1.1, with its documents merged in order.
func ParseValues(text string, options ...yaml.JSONOpt) (Values, error) {
	text, restore := protectNextLine(text)
	documents, err := Maps(text)
	if err != nil {
		return nil, err
	}
	merged := Values{}
	for _, document := range documents {
		encoded, err := yaml.YAMLToJSON([]byte(document))
		decoder := json.NewDecoder(bytes.NewReader(restore(encoded)))
		for _, option := range options {
			decoder = option(decoder)
		}
		var values Values
		if err != nil || decoder.Decode(&values) != nil {
			// The library's message may quote a value.
			return nil, errors.New("a key or value has no JSON form; quote keys that are null, lists or maps, and values such as .nan")
		}
		merged = Merge(merged, values)
	}
	return merged, nil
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
