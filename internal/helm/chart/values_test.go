package chart

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

func TestRedact(t *testing.T) {
	values := Values{
		Files:     []string{"shown: plain\ndbPassword: by-its-key\ndsn: found-in-a-secret\nlist: [{a: one}, {a: two}]"},
		Sensitive: []Setting{{Name: "list[1].a", Value: "marked"}, {Name: `dotted\.key`, Value: "12345"}},
	}
	merged, err := values.Merge(nil)
	redacted, _ := values.Redact(merged, redact.Secrets{"url=found-in-a-secret"})
	encoded, _ := json.Marshal(redacted)
	if got := strings.ReplaceAll(string(encoded), redact.Hidden, "*"); err != nil ||
		got != `{"dbPassword":"*","dotted.key":"*","dsn":"*","list":[{"a":"one"},{"a":"*"}],"shown":"plain"}` {
		t.Fatal(got, err)
	}
}

func TestSettingThatWouldBeAlteredIsRefused(t *testing.T) {
	for _, c := range []struct{ value, refusedAs string }{
		{"plain-12", ""},
		{"12345", ""},
		{`a\,b`, ""},
		{"{a,b}", ""},
		{"ab,cd=ef", "auto string"},
		{`ab\cd`, "auto string"},
		{"{a,b}c", "auto string"},
		{`{"a":1}`, "auto string"},
		{"+49123", "auto literal"},
		{"abc #def", "literal"},
	} {
		for _, kind := range []string{"auto", "string", "literal", "verbatim"} {
			values := Values{Sensitive: []Setting{{Name: "password", Value: c.value, Type: kind}}}
			err := values.CheckSettings()
			if (err != nil) != strings.Contains(c.refusedAs, kind) || strings.Contains(fmt.Sprint(err), c.value) {
				t.Errorf("%q as %s gave %v", c.value, kind, err)
			}
			if merged, err := values.Merge(nil); kind == "verbatim" && (err != nil || merged["password"] != c.value) {
				t.Errorf("%q became %v, %v", c.value, merged, err)
			}
		}
	}
}

func TestWriteOnlyValuesAreKeptFromTheRelease(t *testing.T) {
	const users = "users: [{name: a}, {name: b}]"
	before := Values{Files: []string{users, "size: 1"}}
	installed, _ := input.ParseValues("{users: [{name: a}, {name: b, password: old}], size: 1}")
	for name, c := range map[string]struct {
		values Values
		want   string
	}{
		"a new revision": {
			Values{Files: []string{users}, WriteOnly: []Setting{{Name: "users[1].password", Value: "new"}}},
			`{"users":[{"name":"a"},{"name":"b","password":"new"}]}`,
		},
		"the same revision": {
			Values{Files: []string{users}, WriteOnly: []Setting{{Name: "users[1].password", Value: "new"}}, KeepWriteOnly: true},
			`{"users":[{"name":"a"},{"name":"b","password":"old"}]}`,
		},
		"not given in this run": {
			Values{Files: []string{users, "size: 2"}, BesideWriteOnly: &before, KeepsAbsentWriteOnly: true},
			`{"size":2,"users":[{"name":"a"},{"name":"b","password":"old"}]}`,
		},
		"removed with its revision": {
			Values{Files: []string{users}, BesideWriteOnly: &before},
			`{"users":[{"name":"a"},{"name":"b"}]}`,
		},
	} {
		merged, err := c.values.Inherit(installed, false).Merge(installed)
		if got, _ := json.Marshal(merged); err != nil || string(got) != c.want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}
