package veil

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"
)

func TestSecretsAreHiddenInEveryForm(t *testing.T) {
	const secret = "pa\"ss\nsecond line"
	err := Secrets{secret, "1"}.HideIn(fmt.Errorf("%w at 1: %s, %q, %s", io.EOF, secret, secret, base64.StdEncoding.EncodeToString([]byte(secret))))
	if want := `EOF at 1: (sensitive value), "(sensitive value)", (sensitive value)`; err.Error() != want || !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
}

func TestScrub(t *testing.T) {
	frame := `template: app/templates/a.yaml:1:3: executing "loop" at <include "loop" .>: error calling include: `
	for message, want := range map[string]string{
		`spec.a: Invalid value: "hush \"hush\"": too long`:                                  "spec.a: Invalid value: *: too long",
		`spec.a: Invalid value: {"a":["hush}"]}: field is immutable`:                        "spec.a: Invalid value: *: field is immutable",
		`spec.a: Invalid value: map[string]string{"a":"hush"}: must match`:                  "spec.a: Invalid value: *: must match",
		`spec.a: Invalid value: -1: must be greater, Invalid value: 12345678`:               "spec.a: Invalid value: -1: must be greater, Invalid value: *",
		`.data.k: expected string, got &value.valueUnstructured{Value:12}`:                  ".data.k: expected string, got *",
		`error during tpl function execution for "hush {{ .a.b }}": nil pointer`:            "error during tpl function execution for *: nil pointer",
		`- at '/pin': 'hush' does not match pattern '^a'`:                                   "- at '/pin': * does not match pattern '^a'",
		"pod updates may not change fields other than a\n@@ -1 +1 @@\n- hush\n  same\nmore": "pod updates may not change fields other than a\nmore",
		strings.Repeat(frame, 1000) + "nested: nested: the end\nmore":                       "nested: the end (reached from app/templates/a.yaml:1:3)\nmore",
	} {
		if got := strings.ReplaceAll(Scrub(message), Hidden, "*"); got != want {
			t.Errorf("%.80s gave %q", message, got)
		}
	}
}

func TestSecretIsHiddenAnywhereInBase64(t *testing.T) {
	const secret = "p@ss word/canary+7"
	for _, prefix := range []string{"", "a", "ab", "admin:"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(prefix + secret + "!"))
		if got := (Secrets{secret}).Hide("Basic " + encoded + " " + url.QueryEscape(secret)); got != "Basic "+Hidden+" "+Hidden {
			t.Errorf("after %q: %s", prefix, got)
		}
	}
}

func TestHidingTwiceChangesNothing(t *testing.T) {
	secrets := Secrets{"value"}
	if got := secrets.Hide(secrets.Hide("a value")); got != "a "+Hidden {
		t.Fatal(got)
	}
}

func TestVocabularyLetsOnlyKnownWordsThrough(t *testing.T) {
	known := Vocabulary{}
	known.Learn(`Log in at {{ printf "https://%s\nas admin" .Values.host }}`, "shop.example")
	for text, want := range map[string]string{
		"LOG in at https://shop.example:443 as admin": "LOG in at https://shop.example:443 as admin",
		"as admin:YWRtaW4+/aW4==@shop":                "as admin:*@shop",
		"at=in%2Fcanary, 4711, " + Hidden:             "at=*, *, *",
	} {
		if got := strings.ReplaceAll(known.Censor(text), Hidden, "*"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSecretSettings(t *testing.T) {
	for text, want := range map[string]bool{
		"--db-password=x": true, `  "apiKey": "x",`: true, "postgres://u:x@host/db": true, "token:": false, "secretName: a": false, "https://host:80/a@b": false,
	} {
		if HasSecretSetting(text) != want {
			t.Errorf("%q: %t", text, !want)
		}
	}
}
