package input

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Limits on one YAML or JSON text.
const (
	MaxYAMLBytes = 32 << 20
	MaxYAMLDepth = 200
	// MaxYAMLNodes counts keys and values with every alias expanded.
	MaxYAMLNodes = 2_000_000
)

// Clean removes what editors add: CRLF and CR line ends, and byte order marks at the start of the text or of
// a line, where joining files leaves them.
func Clean(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\n\ufeff", "\n")
}

var errNotYAML = errors.New("not valid YAML")

// Documents parses cleaned YAML within the limits and returns its document nodes.
func Documents(text string) ([]*yaml.Node, error) { return new(Budget).parse(text) }

// Budget counts what texts grow to while their aliases are followed. Its zero value has nothing spent.
type Budget struct{ nodes, bytes int }

// Check adds a text that another parser is about to read, and leaves its syntax for that parser to judge.
func (b *Budget) Check(text string) error {
	if _, err := b.parse(Clean(text)); !errors.Is(err, errNotYAML) {
		return err
	}
	return nil
}

func (b *Budget) parse(text string) ([]*yaml.Node, error) {
	if len(text) > MaxYAMLBytes {
		return nil, fmt.Errorf("the text is larger than the limit of %d MiB; split it", MaxYAMLBytes>>20)
	}
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		document := new(yaml.Node)
		switch err := decoder.Decode(document); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, fmt.Errorf("%w: %s", errNotYAML, describeSyntax(err, text))
		}
		if err := b.spend(document, 0); err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

func describeSyntax(err error, text string) string {
	message := redact.Content{}.Redact(strings.TrimPrefix(err.Error(), "yaml: "))
	if tab := tabIndent.FindStringIndex(text); tab != nil && (strings.Contains(message, "tab character") || strings.Contains(message, "cannot start any token")) {
		return fmt.Sprintf("%s; line %d is indented with a tab, where YAML needs spaces", message, 1+strings.Count(text[:tab[0]], "\n"))
	}
	return message
}

var tabIndent = regexp.MustCompile(`(?m)^ *\t`)

func (b *Budget) spend(node *yaml.Node, depth int) error {
	switch node.Kind {
	case yaml.AliasNode:
		return b.spend(node.Alias, depth)
	case yaml.MappingNode, yaml.SequenceNode:
		depth++
	}
	if node.Kind != yaml.DocumentNode {
		b.nodes++
	}
	b.bytes += len(node.Value)
	switch {
	case depth > MaxYAMLDepth:
		return fmt.Errorf("line %d is nested deeper than the limit of %d levels; flatten it", node.Line, MaxYAMLDepth)
	case b.nodes > MaxYAMLNodes || b.bytes > 2*MaxYAMLBytes:
		return fmt.Errorf("with its aliases expanded the text passes the limit of %d nodes or %d MiB; split it or use fewer aliases",
			MaxYAMLNodes, 2*MaxYAMLBytes>>20)
	}
	for _, child := range node.Content {
		if err := b.spend(child, depth); err != nil {
			return err
		}
	}
	return nil
}

// IsEmpty tells whether a document holds nothing but comments or null.
func IsEmpty(document *yaml.Node) bool {
	return len(document.Content) == 0 || document.Content[0].Tag == "!!null"
}
