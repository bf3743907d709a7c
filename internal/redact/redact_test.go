package redact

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
		if got := strings.ReplaceAll(known.HideUnknownWords(text), Hidden, "*"); got != want {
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

func TestOnlyHarmlessQuotationsAreKept(t *testing.T) {
	content := ContentOf(map[string]any{
		"metadata": map[string]any{"name": "web", "labels": map[string]any{"team": "field"}},
		"spec":     map[string]any{"dsn": "hush-hush", "url": "postgres://host/x7k2p9q4", "every": "15m"},
		"data":     map[string]any{"name": base64.StdEncoding.EncodeToString([]byte("decoded"))},
	})
	for message, want := range map[string]string{
		`spec.blob in body must be of type byte: "never seen"`:            "spec.blob in body must be of type byte: *",
		"a new wording: 'never seen' and `nor this`, isn't it":            "a new wording: * and *, isn't it",
		`admission webhook "a.example" denied: HUSH-HUSH is weak`:         `admission webhook "a.example" denied: * is weak`,
		`no database x7k2p9q4, and decoded is short`:                      "no database *, and * is short",
		`line 1 has bad bytes [112 64 115 255]`:                           "line 1 has bad bytes *",
		`Widget "web" is invalid: "dsn" and "15m": field is immutable`:    `Widget "web" is invalid: "dsn" and "15m": field is immutable`,
		`Unsupported value: "Sometimes": supported values: "Ever", "Not"`: `Unsupported value: *: supported values: "Ever", "Not"`,
		`User "dev" cannot get resource "pods" in the namespace "shop"`:   `User "dev" cannot get resource "pods" in the namespace "shop"`,
		`unknown field "hush-hush"`:                                       `unknown field "*"`,
	} {
		if got := strings.ReplaceAll(content.Redact(message), Hidden, "*"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHarmlessShapes(t *testing.T) {
	for text, want := range map[string]bool{
		"10d": true, "1h30m": true, "512Mi": true, "0.5": true, "v1.14.1-rc.1": true, "25%": true,
		"123456": false, "1234567m": false, "1.2.3-hunter2": false, "10.0.0.1": false, "word": false,
	} {
		if HasHarmlessShape(text) != want {
			t.Errorf("%q: %t", text, !want)
		}
	}
}
