package chart

import (
	"bytes"
	"encoding/json"
	"errors"

	yaml "go.yaml.in/yaml/v3"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

type indexEntry struct {
	Version string   `json:"version" yaml:"version"`
	URLs    []string `json:"urls"    yaml:"urls"`
}

type indexFile struct {
	Entries map[string][]indexEntry `json:"entries" yaml:"entries"`
}

// chartEntries returns one chart's versions from a repository index. Parsing a whole index of 10 MB takes seconds
// and hundreds of megabytes, so an index in the usual block style is cut first and only that chart's lines are parsed.
func chartEntries(index []byte, name string) ([]indexEntry, error) {
	index = bytes.TrimPrefix(index, []byte("\ufeff"))
	if entries, ok := parseItems(cutItems(index, name)); ok {
		return entries, nil
	}
	var whole indexFile
	if json.Unmarshal(index, &whole) == nil {
		return whole.Entries[name], nil
	}
	documents, err := input.Documents(input.Clean(string(index)))
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 || documents[0].Decode(&whole) != nil || whole.Entries == nil {
		return nil, errors.New("it is not a Helm repository index")
	}
	return whole.Entries[name], nil
}

// cutItems returns the text of each list item below entries.<name>. plain is false if the layout is another.
func cutItems(index []byte, name string) (items [][]byte, plain bool) {
	var inEntries, inChart bool
	chartIndent := -1
	itemIndent := -1
	itemStart := 0
	offset := 0
	for line := range bytes.Lines(index) {
		start := offset
		offset += len(line)
		text := bytes.TrimSpace(line)
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		isItem := bytes.HasPrefix(text, []byte("- ")) || string(text) == "-"
		startsVersion := isItem && (itemIndent < 0 || indent == itemIndent)
		switch {
		case len(text) == 0 || text[0] == '#':
			continue
		case !inEntries:
			inEntries = indent == 0 && string(text) == "entries:"
		case indent == 0:
			return items, plain
		case chartIndent < 0 || indent == chartIndent && !isItem:
			key, isKey := bytes.CutSuffix(text, []byte(":"))
			if inChart {
				return items, plain
			} else if !isKey && !bytes.HasSuffix(text, []byte(": []")) {
				return nil, false
			}
			chartIndent = indent
			plain = true
			inChart = string(bytes.Trim(key, `"'`)) == name
		case inChart && startsVersion:
			itemIndent = indent
			itemStart = start
			items = append(items, line)
		case inChart && len(items) == 0:
			return nil, false
		case inChart:
			items[len(items)-1] = index[itemStart:offset]
		}
	}
	return items, plain
}

func parseItems(items [][]byte, plain bool) ([]indexEntry, bool) {
	var entries []indexEntry
	for _, item := range items {
		var parsed []indexEntry
		// An item that uses an anchor from elsewhere does not parse alone.
		if len(item) > input.MaxYAMLBytes || yaml.Unmarshal(item, &parsed) != nil {
			return nil, false
		}
		entries = append(entries, parsed...)
	}
	return entries, plain
}
