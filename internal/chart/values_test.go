package chart

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/veil"
)

func TestCloak(t *testing.T) {
	values := Values{
		Files:     []string{"shown: plain\ndbPassword: by-its-key\ndsn: found-in-a-secret\nlist: [{a: one}, {a: two}]"},
		Sensitive: []Setting{{Name: "list[1].a", Value: "marked"}, {Name: `dotted\.key`, Value: "12345"}},
	}
	merged, err := values.Merge(nil)
	cloaked, _ := values.Cloak(merged, veil.Secrets{"url=found-in-a-secret"})
	encoded, _ := json.Marshal(cloaked)
	if got := strings.ReplaceAll(string(encoded), veil.Hidden, "*"); err != nil ||
		got != `{"dbPassword":"*","dotted.key":"*","dsn":"*","list":[{"a":"one"},{"a":"*"}],"shown":"plain"}` {
		t.Fatal(got, err)
	}
}

func TestOnlyVerbatimKeepsEveryPassword(t *testing.T) {
	for _, c := range []struct{ value, changedBy string }{
		{"plain-12", ""}, {"12345", ""}, {"ab,cd=ef", "auto string"}, {`ab\cd`, "auto string"}, {"abc #def", "literal"}, {"{a,b}", "auto string literal"},
	} {
		for _, kind := range []string{"auto", "string", "literal", "verbatim"} {
			values := Values{Sensitive: []Setting{{Name: "password", Value: c.value, Type: kind}}}
			warnings := strings.Join(values.Warnings(), "")
			if (warnings != "") != strings.Contains(c.changedBy, kind) || strings.Contains(warnings, c.value) {
				t.Errorf("%q as %s gave %q", c.value, kind, warnings)
			}
			if merged, err := values.Merge(nil); kind == "verbatim" && (err != nil || merged["password"] != c.value) {
				t.Errorf("%q became %v, %v", c.value, merged, err)
			}
		}
	}
}
