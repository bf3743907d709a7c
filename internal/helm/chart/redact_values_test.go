package chart

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

func TestDisguiseChangesEverySecretAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringN(1, 30, -1).Filter(func(text string) bool { return text != "plain" }).Draw(t, "secret")
		disguised := Disguise(input.Values{"list": []any{secret}, "other": "plain"}, veil.Secrets{secret})
		if disguised["list"].([]any)[0] == secret || disguised["other"] != "plain" {
			t.Fatal(disguised)
		}
	})
}

func TestCloakHidesWhatAChartPutsInASecret(t *testing.T) {
	values := input.Values{"dsn": "embedded-value", "user": "bob", "greeting": "o", "nested": input.Values{"apiKey": "k"}}
	cloaked, _ := Values{}.Cloak(values, veil.Secrets{"postgres:bob:embedded-value@host"})
	if got := fmt.Sprint(WithoutCloaked(cloaked)); got != "map[greeting:o]" {
		t.Fatal(got)
	}
}
