package manifests

import (
	"testing"
)

func TestCheckEmptied(t *testing.T) {
	before := Documents{parts: []part{{path: "./a.yaml", gives: true}, {path: "empty.yaml"}}}.Givers()
	for name, c := range map[string]struct {
		now            part
		givers         []string
		drops, refused bool
	}{
		"still gives":                  {now: part{path: "a.yaml", gives: true}, givers: before, drops: true},
		"emptied":                      {now: part{path: "a.yaml"}, givers: before, refused: true},
		"was always empty":             {now: part{path: "empty.yaml"}, givers: before, drops: true},
		"format 1, and nothing goes":   {now: part{path: "a.yaml"}},
		"format 1, and objects go":     {now: part{path: "a.yaml"}, drops: true, refused: true},
		"format 1, a generator's file": {now: part{path: "a.yaml", isInner: true}, drops: true},
	} {
		if err := (Documents{parts: []part{c.now}}).CheckEmptied(c.givers, c.drops); (err != nil) != c.refused {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
