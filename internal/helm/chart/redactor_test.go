package chart

import (
	"fmt"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

func redactorFor(t *testing.T, values Values) Redactor {
	t.Helper()
	loaded := &Chart{files: []*loader.BufferedFile{
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")},
		{Name: "templates/NOTES.txt", Data: []byte("Open {{ .Values.host }} with {{ .Values.dsn }} or {{ .Values.users }}")},
	}}
	merged, err := values.Merge(nil)
	if err != nil {
		t.Fatal(err)
	}
	return values.Redactor(merged, nil, []*Chart{loaded}, "team/app")
}

func TestNotesKeepOnlyKnownWordsIfThereAreSecrets(t *testing.T) {
	const notes = "Open app.example with 6f1ed002ab"
	values := Values{Files: []string{"host: example"}}
	if got := redactorFor(t, values).InNotes(notes); got != notes {
		t.Errorf("without secrets: %s", got)
	}
	values.Sensitive = []Setting{{Name: "dsn", Value: "secret"}}
	if got := redactorFor(t, values).InNotes(notes); got != "Open app.example with "+redact.Hidden {
		t.Errorf("with a secret: %s", got)
	}
	const frame = "execution error at (shop/templates/a.yaml:1:3): "
	if got := redactorFor(t, values).InMessage(frame + "with 6f1ed002ab"); got != frame+"with "+redact.Hidden {
		t.Errorf("in a failure: %s", got)
	}
}

func TestKeysThatAreDataAreRedacted(t *testing.T) {
	redacted, _ := redactorFor(t, Values{Files: []string{"db: {}"}, SensitiveFiles: []string{"{users: {tok-1234: alice}, db: {password: a}}"}}).Redact()
	if got := strings.ReplaceAll(fmt.Sprint(redacted), redact.Hidden, "*"); got != "map[db:map[password:*] users:map[*:*]]" {
		t.Fatal(got)
	}
}
