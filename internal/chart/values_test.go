package chart

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

func TestCloak(t *testing.T) {
	values := Values{
		Files:     []string{"shown: plain\ndbPassword: by-its-key\ndsn: found-in-a-secret\nlist: [{a: one}, {a: two}]"},
		Sensitive: []Setting{{Name: "list[1].a", Value: "marked"}, {Name: `dotted\.key`, Value: "12345"}},
	}
	merged, err := values.Merge(nil)
	cloaked, _ := values.Cloak(merged, input.Secrets{"url=found-in-a-secret"})
	encoded, _ := json.Marshal(cloaked)
	if got := strings.ReplaceAll(string(encoded), input.Hidden, "*"); err != nil ||
		got != `{"dbPassword":"*","dotted.key":"*","dsn":"*","list":[{"a":"one"},{"a":"*"}],"shown":"plain"}` {
		t.Fatal(got, err)
	}
}
