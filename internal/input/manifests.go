package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// Manifests reads YAML or JSON documents with kubectl's decoder, within the limits, and returns each as JSON.
// It refuses what that decoder would read in part.
func Manifests(text string) ([]json.RawMessage, error) {
	text, restore := protectNextLine(Clean(text))
	// JSON need not be YAML, so the syntax is for the decoder to judge.
	nodes, notYAML := Documents(text)
	if notYAML != nil && !errors.Is(notYAML, errNotYAML) {
		return nil, notYAML
	}
	for _, node := range nodes {
		if err := checkOneObject(node); err != nil {
			return nil, err
		}
	}
	documents, err := decodeAll(text)
	for i, document := range documents {
		documents[i] = restore(document)
	}
	switch {
	case err != nil && notYAML != nil:
		return nil, notYAML
	case err != nil:
		return nil, fmt.Errorf("document %d: %w", len(documents)+1, err)
	case notYAML == nil && countJSON(documents) != countYAML(nodes):
		return nil, errors.New("a document would be lost; put each --- on a line of its own, and end lines with LF or CRLF")
	case notYAML != nil:
		return documents, checkJSON(text, notYAML)
	}
	return documents, nil
}

func decodeAll(text string) (documents []json.RawMessage, err error) {
	const lookAhead = 4096 // As in kubectl.
	for decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), lookAhead); ; {
		document := json.RawMessage("null")
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, err
		}
		documents = append(documents, document)
	}
}

func countJSON(documents []json.RawMessage) int {
	return len(slices.DeleteFunc(slices.Clone(documents), func(d json.RawMessage) bool { return len(d) == 0 || string(d) == "null" }))
}

func countYAML(documents []*yaml.Node) int {
	return len(slices.DeleteFunc(slices.Clone(documents), IsEmpty))
}

// checkJSON holds a text that is not YAML to the limit of depth. If it is not JSON either, the decoder has stopped
// reading one of its documents early.
func checkJSON(text string, notYAML error) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	depth := 0
	count := 0
	for {
		token, err := decoder.Token()
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
			if depth == 0 {
				count++
			}
		}
		switch {
		case depth > MaxYAMLDepth:
			return fmt.Errorf("document %d is nested deeper than the limit of %d levels; flatten it", count+1, MaxYAMLDepth)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return notYAML
		}
	}
}

// checkOneObject refuses a document, or an item of a List, that is two objects run together.
func checkOneObject(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		for _, child := range node.Content {
			if err := checkOneObject(child); err != nil {
				return err
			}
		}
		return nil
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if first, seen := lines[key.Value]; seen && key.Value != "<<" {
			return fmt.Errorf("line %d has the key %q of line %d again; if a second object starts there, put --- before it", key.Line, key.Value, first)
		}
		lines[key.Value] = key.Line
		if key.Value == "items" {
			if err := checkOneObject(pair[1]); err != nil {
				return err
			}
		}
	}
	return nil
}
