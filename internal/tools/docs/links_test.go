package main

import (
	"testing"
	"testing/fstest"
)

func TestLinksStayWithinTheDocs(t *testing.T) {
	for target, isSound := range map[string]bool{
		"../index.md#top": true, "#top": true, "https://example.test/a": true, "../../README.md": false, "missing.md": false, "..": false,
	} {
		docs := fstest.MapFS{"index.md": {}, "guides/a.md": {Data: []byte("See [this](" + target + ").")}}
		if err := checkLinks(docs); (err == nil) != isSound {
			t.Errorf("%s: %v", target, err)
		}
	}
}
