package diff

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

func object(t rapid.TB, kind, body string) *kube.Object {
	decoded, err := kube.Decode(fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: a}, %s}", kind, body))
	if err != nil {
		t.Fatal(err)
	}
	return decoded[0]
}

func textOf(report Report) string {
	summary, lines := report.Text()
	return strings.Join(append([]string{summary}, lines...), "\n")
}

func TestFields(t *testing.T) {
	open := Redaction{ShowsRest: true}
	random := Redaction{ShowsRest: true, Unstable: Leaves{{"a", "x2"}: 1}}
	for _, c := range []struct {
		veil                Redaction
		before, after, want string
	}{
		{open, `spec: {a: 1, b: same}`, `spec: {a: 2, b: same}`, `~ spec.a: 1 -> 2`},
		{open, `spec: {a.b/c: old}`, `spec: {d: true}`, `- spec["a.b/c"]: "old"|+ spec.d: true`},
		{open, `env: [{name: A, value: x}, {name: B}]`, `env: [{name: C}, {name: A, value: z}, {name: B}]`, `+ env[C].name: "C"|~ env[A].value: "x" -> "z"`},
		{open, `args: [a, b, c]`, `args: [b, c]`, `- args[0]: "a"`},
		{open, `text: "a\nb\nc"`, `text: "a\nB\nc"`, `~ text:|- line 2: "b"|+ line 2: "B"`},
		{open, `spec: {a: {b: 1}}`, `spec: {a: flat}`, `- spec.a.b: 1|+ spec.a: "flat"`},
		{Redaction{}, `spec: {pin: 1234, size: 1}`, `spec: {pin: 5678, size: 2}`, `~ spec.pin: (hidden) -> (hidden)|~ spec.size: 1 -> 2`},
		{Redaction{}, `spec: {retention: 10d}`, `spec: {retention: word}`, `~ spec.retention: "10d" -> (hidden)`},
		{Redaction{OfSecrets: Leaves{{"a", "2d"}: 1}}, `spec: {a: 1d}`, `spec: {a: 2d}`, `~ spec.a: "1d" -> (hidden)`},
		{Redaction{}, `spec: {containers: [{image: "a:1"}]}`, `spec: {containers: [{image: "a:2"}]}`, `~ spec.containers[0].image: "a:1" -> "a:2"`},
		{open, `spec: {adminPassword: a}`, `spec: {adminPassword: b}`, `~ spec.adminPassword: (sensitive value) -> (sensitive value)`},
		{open, `env: [{name: DB_TOKEN, value: a}]`, `env: [{name: DB_TOKEN}]`, `- env[DB_TOKEN].value: (sensitive value)`},
		{open, `args: []`, `args: [--password=a]`, `+ args[0]: (sensitive value)`},
		{random, `spec: {a: x1}`, `spec: {a: x2}`, `~ spec.a: (differs on every render)`},
	} {
		effect := preview.Edit(object(t, "Thing", c.before), object(t, "Thing", c.after))
		var lines []string
		for _, line := range linesIn(newViewer(c.veil).fieldsOf(effect)) {
			lines = append(lines, strings.TrimSpace(line))
		}
		if got := strings.Join(lines, "|"); got != c.want {
			t.Errorf("from %s to %s: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestLossesAndImagesComeFirstAndAreNeverCut(t *testing.T) {
	var report Report
	for i := range 250 {
		report.Effects = append(report.Effects,
			preview.Edit(object(t, "Thing", "size: 0, label: 1"), object(t, "Thing", fmt.Sprint("label: 2, size: ", i+1))),
			preview.Effect{Change: objects.Change{Ref: kube.NamespaceRef(fmt.Sprint(i)), Action: objects.Delete}})
	}
	report.Effects = append(report.Effects,
		preview.Edit(object(t, "Thing", "spec: {replicas: 1}"), object(t, "Thing", "spec: {replicas: 2}")),
		preview.Edit(object(t, "Thing", "spec: {image: a/b:1}"), object(t, "Thing", "spec: {image: a/b:2}")))
	summary, lines := report.Text()
	want := []string{
		"- delete Namespace 249", "~ change Thing a", `    ~ spec.image: "a/b:1" -> "a/b:2"`,
		"~ change Thing a", "    ~ spec.replicas: 1 -> 2", "~ change 250 objects alike", "    ~ label: 1 -> 2",
	}
	if summary != "250 to delete, 252 to change" || !slices.Equal(lines[249:256], want) || !strings.Contains(textOf(report), "more objects are not shown") {
		t.Fatal(strings.Join(lines[249:], "\n"))
	}
	if _, whole := report.WholeText(); whole[len(whole)-1] != "    ~ size: 0 -> 250" {
		t.Fatal(whole[len(whole)-1])
	}
}

func TestCRDIsSummedUp(t *testing.T) {
	crd := func(other, properties string) *kube.Object {
		made := object(t, "CustomResourceDefinition", fmt.Sprintf(
			"spec: {versions: [{name: %s, served: true}, {name: v1, served: true, schema: {openAPIV3Schema: {properties: {%s}}}}]}", other, properties))
		made.SetAPIVersion("apiextensions.k8s.io/v1")
		return made
	}
	effect := preview.Edit(crd("v1beta1", "old: {properties: {a: {}}}, same: {description: a}"), crd("v2", "new: {}, same: {description: b}"))
	got := strings.Join(linesIn(newViewer(Redaction{}).fieldsOf(effect)), "|")
	if got != "- version v1beta1|- version v1 loses .old|+ version v1 gains .new|~ version v1: other changes of its schema, such as descriptions and rules: 1|+ version v2" {
		t.Fatal(got)
	}
}

// A Secret's content shows neither in its own diff, nor in another object's, nor in a fault.
func TestSecretsNeverShow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfNDistinct(rapid.StringMatching(`[A-Z][a-z0-9]{7,20}`), 2, 2, rapid.ID).Draw(t, "secrets")
		shape := rapid.SampledFrom([]string{`%s`, `"user:%s@host"`, `"one\n%s\nthree"`, `[%s]`, `[{name: %s}]`}).Draw(t, "shape")
		var inSecret, copied [2]*kube.Object
		for i, secret := range secrets {
			inSecret[i] = object(t, "Secret", "stringData: {key: "+secret+"}")
			copied[i] = object(t, "Thing", "copy: "+fmt.Sprintf(shape, secret))
			kube.FoldStringData(inSecret[i])
		}
		report := Report{
			Redaction: Redaction{ShowsRest: rapid.Bool().Draw(t, "full"), ShowsNames: true},
			Effects:   []preview.Effect{preview.Edit(inSecret[0], inSecret[1]), preview.Edit(copied[0], copied[1])},
			Faults:    []error{errors.New("refused " + secrets[1])},
		}
		shown := textOf(report) + fmt.Sprint(report.AllFaults())
		for _, secret := range secrets {
			if strings.Contains(shown, secret) || strings.Contains(shown, base64.StdEncoding.EncodeToString([]byte(secret))) {
				t.Fatal(shown)
			}
		}
		if !strings.Contains(shown, "~ data.key: "+redact.Hidden) {
			t.Fatal(shown)
		}
	})
}
