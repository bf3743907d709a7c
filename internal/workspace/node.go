package workspace

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"
)

// node edits a YAML tree in place, which keeps its comments and order. Reading a missing node is safe.
type node struct{ *yaml.Node }

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func (n node) exists() bool { return n.Node != nil }

func (n node) index(key string) int {
	if n.exists() && n.Kind == yaml.MappingNode {
		for i := 0; i < len(n.Content); i += 2 {
			if n.Content[i].Value == key {
				return i
			}
		}
	}
	return -1
}

func (n node) at(path ...string) node {
	for _, key := range path {
		i := n.index(key)
		if i < 0 {
			return node{}
		}
		n = node{n.Content[i+1]}
	}
	return n
}

func (n node) text(path ...string) string {
	n = n.at(path...)
	if n.exists() {
		return n.Value
	}
	return ""
}

func (n node) items() (items []node) {
	if n.exists() && n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			items = append(items, node{item})
		}
	}
	return items
}

func (n node) set(key string, value *yaml.Node) {
	if i := n.index(key); i >= 0 {
		value.LineComment = n.Content[i+1].LineComment
		n.Content[i+1] = value
	} else {
		n.Content = append(n.Content, scalar(key), value)
	}
}

// branch returns the map at key, which it makes if there is none.
func (n node) branch(key string) node {
	if child := n.at(key); !child.exists() || child.Kind != yaml.MappingNode {
		n.set(key, &yaml.Node{Kind: yaml.MappingNode})
	}
	return n.at(key)
}

func (n node) remove(keys ...string) {
	for _, key := range keys {
		if i := n.index(key); i >= 0 {
			n.Content = slices.Delete(n.Content, i, i+2)
		}
	}
}

// expanded returns a copy of a tree without aliases and merge keys, so that an edit reaches one place only.
func expanded(original *yaml.Node) *yaml.Node {
	if original.Kind == yaml.AliasNode {
		return expanded(original.Alias)
	}
	clone := *original
	clone.Anchor = ""
	clone.Content = nil
	for _, child := range original.Content {
		clone.Content = append(clone.Content, expanded(child))
	}
	result := node{&clone}
	if merged := result.at("<<"); merged.exists() {
		result.remove("<<")
		for _, source := range append(merged.items(), merged) {
			for i := 0; source.Kind == yaml.MappingNode && i < len(source.Content); i += 2 {
				if key := source.Content[i].Value; result.index(key) < 0 {
					result.set(key, source.Content[i+1])
				}
			}
		}
	}
	return &clone
}
