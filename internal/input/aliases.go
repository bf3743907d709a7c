package input

import (
	"strings"

	yaml "go.yaml.in/yaml/v3"
)

// manyAliased is the number of nodes behind aliases up to which Kubernetes' and Helm's parser never objects.
const manyAliased = 900

// withoutAliases returns text with its aliases written out, if they stand for much. That parser refuses a document
// that is mostly aliases, however small it is. The documents must be within the limits.
func withoutAliases(text string, documents []*yaml.Node) (string, error) {
	aliased := 0
	for _, document := range documents {
		aliased += countAliased(document, false)
	}
	if aliased <= manyAliased {
		return text, nil
	}
	var written strings.Builder
	encoder := yaml.NewEncoder(&written)
	encoder.SetIndent(2)
	for _, document := range documents {
		if err := encoder.Encode(expand(document)); err != nil {
			return "", err
		}
	}
	err := encoder.Close()
	return written.String(), err
}

func countAliased(node *yaml.Node, behindAlias bool) (count int) {
	if node.Kind == yaml.AliasNode {
		return countAliased(node.Alias, true)
	}
	for _, child := range node.Content {
		count += countAliased(child, behindAlias)
	}
	if behindAlias {
		count++
	}
	return count
}

func expand(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return expand(node.Alias)
	}
	plain := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value, Style: node.Style & yaml.TaggedStyle}
	switch {
	case node.Tag == "!!null":
		plain.Value = "null"
	case node.Kind == yaml.ScalarNode && node.Style&^yaml.TaggedStyle != 0:
		// What was written without quotes must stay so, since `yes` is then a boolean.
		plain.Style |= yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		plain.Content = append(plain.Content, expand(child))
	}
	return plain
}

// WithoutAliases is for a text that a Budget has passed, and that Helm is about to parse.
func WithoutAliases(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	documents, err := Documents(Clean(text))
	if err != nil {
		return text // Helm reports that.
	}
	if written, err := withoutAliases(text, documents); err == nil {
		return written
	}
	return text
}
