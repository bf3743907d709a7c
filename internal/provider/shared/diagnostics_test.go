package shared

import "testing"

func TestSummaryNamesItsSubjectOnce(t *testing.T) {
	for message, want := range map[string]string{
		"Secret a/b already exists":     "Secret a/b already exists",
		"Secret a/b: field is missing":  "Secret a/b: field is missing",
		"Secret a/b2 already exists":    "Secret a/b: Secret a/b2 already exists",
		"applying Secret a/b:\nrefused": "Secret a/b: applying Secret a/b: refused",
	} {
		if got, _ := split("Secret a/b", message); got != want {
			t.Errorf("%q gave %q, want %q", message, got, want)
		}
	}
}
