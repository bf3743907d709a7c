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
		disguised := Disguise(input.Values{"list": []any{secret}, "other": "plain"}, redact.Secrets{secret})
		if disguised["list"].([]any)[0] == secret || disguised["other"] != "plain" {
			t.Fatal(disguised)
		}
	})
}

func TestRedactHidesWhatAChartPutsInASecret(t *testing.T) {
	values := input.Values{"dsn": "embedded-value", "user": "bob", "greeting": "o", "nested": input.Values{"apiKey": "k"}}
	redacted, _ := Values{}.Redact(values, redact.Secrets{"postgres:bob:embedded-value@host"})
	if got := fmt.Sprint(WithoutRedacted(redacted)); got != "map[greeting:o]" {
		t.Fatal(got)
	}
}
