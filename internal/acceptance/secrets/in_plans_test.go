package secrets_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
)

// leak is a way in which a template passes a value on, and what then shows in the object.
type leak struct {
	template string
	trace    func(secret string) string
}

func itself(secret string) string { return secret }

var leaks = []leak{
	{`{{ VALUE | quote }}`, itself},
	{`"user:{{ VALUE }}@host"`, itself},
	{`{{ VALUE | upper | quote }}`, strings.ToUpper},
	{`{{ VALUE | trunc 9 | quote }}`, func(secret string) string { return secret[:9] }},
	{`{{ VALUE | b64enc }}`, func(secret string) string { return base64.StdEncoding.EncodeToString([]byte(secret)) }},
	{`{{ printf "u:%s" VALUE | b64enc }}`, func(secret string) string { return base64.StdEncoding.EncodeToString([]byte("u:" + secret)) }},
	{`"{{ VALUE | sha256sum }}"`, func(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret)))[:16] }},
	{`"first line\nkey={{ VALUE }}\nlast line"`, itself},
	{`{{ dict "key" VALUE | toJson | quote }}`, itself},
	{`{{ if hasPrefix "s" VALUE }}{{ VALUE | upper }}{{ else }}constant{{ end }}`, strings.ToUpper},
}

// containers are objects with a place for a value.
var containers = []string{
	"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: NAME}\ndata:\n  key: LEAK",
	"apiVersion: v1\nkind: Secret\nmetadata: {name: NAME}\nstringData:\n  key: LEAK",
	"apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: NAME\n  annotations:\n    key: LEAK",
	"apiVersion: v1\nkind: PodTemplate\nmetadata: {name: NAME}\ntemplate:\n  spec:\n    containers:\n    - name: a\n      image: a\n      args:\n      - LEAK",
}

// Whatever a chart does with a secret, no plan shows it: not the old one, not the new one, and not in a repair.
func TestNoPlanShowsASecret(t *testing.T) {
	t.Parallel()
	declared := []string{`values_sensitive = ["KEY: SECRET"]`, `set_sensitive = [{ name = "KEY", value = "SECRET" }]`, `set_wo = [{ name = "KEY", value = "SECRET" }]` + "\nset_wo_revision = ROUND"}
	for seed, c := range []struct {
		mode string
		// ways has those in which the secret is passed in three applies.
		ways []string
	}{
		{"safe", declared}, {"full", declared}, {"full", []string{declared[2], declared[0], ""}},
		{"safe", []string{`values = [sensitive("KEY: SECRET")]`, `values_object = { KEY = sensitive("SECRET") }`, ""}},
	} {
		t.Run(fmt.Sprint(c.mode, seed), func(t *testing.T) {
			f := fixture.New(t)
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			f.Provider += fmt.Sprintf("\nplan_diff = %q", c.mode)
			documents := []string{strings.NewReplacer("NAME", "kept", "LEAK", "{{ .Values.dsn | quote }}").Replace(containers[1])}
			for i, leak := range append(leaks, leaks...) {
				template := strings.ReplaceAll(leak.template, "VALUE", ".Values.dsn")
				documents = append(documents, strings.NewReplacer("NAME", fmt.Sprint("object", i), "LEAK", template).Replace(containers[random.IntN(len(containers))]))
			}
			f.WriteChart("chart", fixture.OnlyTemplate(strings.Join(documents, "\n---\n")).With("values.yaml", "dsn: the-charts-default"))
			var absent []string
			for round, way := range c.ways {
				secret := fmt.Sprintf("s%x", random.Uint64()|1<<63)
				for _, leak := range leaks {
					absent = append(absent, "!"+leak.trace(secret))
				}
				f.Release(strings.NewReplacer("KEY", "dsn", "SECRET", secret, "ROUND", fmt.Sprint(round+1)).Replace(way))
				if output := f.Succeeds("apply", absent...); round > 0 {
					f.Has(output, "~ change Secret NS/kept", "~ data.key: (sensitive value)", "21 to change")
				}
				f.Kubectl("annotate serviceaccounts --all --overwrite key=edited")
				f.Plans(append(absent, "no new revision")...)
			}
		})
	}
}

func TestSecretsThatTemplatesFetchOrQuote(t *testing.T) {
	f := fixture.New(t)
	f.Provider += fixture.FullDiff
	f.Kubectl("create secret generic theirs --from-literal=key=fetched-secret")
	f.WriteChart("chart", fixture.OnlyTemplate(`{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {round: "{{ .Values.round }}"
{{- if .Values.round }}, copy: "{{ (lookup "v1" "Secret" "NS" "theirs").data.key | b64dec }}"{{ end }} } }
{{ if .Values.dsn }}{{ fail (printf "%s will not do" .Values.dsn) }}{{ end }}`))
	f.Release()
	f.Settles()
	f.Release(`values = ["round: 1"]`)
	f.Settles("+ data.copy: (sensitive value)", "!fetched-secret")
	f.Release(`values_sensitive = ["dsn: quoted-secret"]`)
	f.Plans("will not do", "!quoted-secret")
	f.Patch("secret/theirs", `{"stringData": {"key": "rotated"}}`)
	f.Release()
	f.Plans("- data.copy:", "!fetched-secret")
}
