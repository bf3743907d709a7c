package diff

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/veil"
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
	open := Veil{ShowsRest: true}
	random := Veil{ShowsRest: true, Unstable: Leaves{{"a", "x2"}: 1}}
	for _, c := range []struct {
		veil                Veil
		before, after, want string
	}{
		{open, `spec: {a: 1, b: same}`, `spec: {a: 2, b: same}`, `~ spec.a: 1 -> 2`},
		{open, `spec: {a.b/c: old}`, `spec: {d: true}`, `- spec["a.b/c"]: "old"|+ spec.d: true`},
		{open, `env: [{name: A, value: x}, {name: B}]`, `env: [{name: C}, {name: A, value: z}, {name: B}]`, `+ env[C].name: "C"|~ env[A].value: "x" -> "z"`},
		{open, `args: [a, b, c]`, `args: [b, c]`, `- args[0]: "a"`},
		{open, `text: "a\nb\nc"`, `text: "a\nB\nc"`, `~ text:|- line 2: "b"|+ line 2: "B"`},
		{open, `spec: {a: {b: 1}}`, `spec: {a: flat}`, `- spec.a.b: 1|+ spec.a: "flat"`},
		{Veil{}, `spec: {pin: 1234, size: 1}`, `spec: {pin: 5678, size: 2}`, `~ spec.pin: (hidden) -> (hidden)|~ spec.size: 1 -> 2`},
		{open, `spec: {adminPassword: a}`, `spec: {adminPassword: b}`, `~ spec.adminPassword: (sensitive value) -> (sensitive value)`},
		{open, `env: [{name: DB_TOKEN, value: a}]`, `env: [{name: DB_TOKEN}]`, `- env[DB_TOKEN].value: (sensitive value)`},
		{open, `args: []`, `args: [--password=a]`, `+ args[0]: (sensitive value)`},
		{random, `spec: {a: x1}`, `spec: {a: x2}`, `~ spec.a: (differs on every render)`},
	} {
		effect := objects.Edit(object(t, "Thing", c.before), object(t, "Thing", c.after))
		var lines []string
		for _, line := range newViewer(c.veil).fieldsOf(effect) {
			lines = append(lines, strings.TrimSpace(line))
		}
		if got := strings.Join(lines, "|"); got != c.want {
			t.Errorf("from %s to %s: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestDeletionsComeFirstAndLongDiffsAreCut(t *testing.T) {
	var report Report
	for i := range 250 {
		report.Effects = append(report.Effects, objects.Edit(object(t, "Thing", "size: 1"), object(t, "Thing", fmt.Sprint("size: ", i%240+1))))
	}
	report.Effects = append(report.Effects, objects.Effect{Change: objects.Change{Ref: kube.NamespaceRef("last"), Action: objects.Delete}})
	summary, lines := report.Text()
	if summary != "1 to delete, 248 to change" || lines[0] != "- delete Namespace last" || len(lines) != maxLines+2 ||
		!strings.Contains(lines[len(lines)-1], "49 more objects are not shown (49 to change)") {
		t.Fatal(textOf(report))
	}
}

// A Secret's content shows neither in its own diff, nor in another object's, nor in a fault.
func TestSecretsNeverShow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfNDistinct(rapid.StringMatching(`[A-Z][a-z0-9]{7,20}`), 2, 2, rapid.ID).Draw(t, "secrets")
		shape := rapid.SampledFrom([]string{`%s`, `"user:%s@host"`, `"one\n%s\nthree"`, `[%s]`, `[{name: %s}]`}).Draw(t, "shape")
		var inSecret, copied [2]*kube.Object
		for i, secret := range secrets {
			inSecret[i], copied[i] = object(t, "Secret", "stringData: {key: "+secret+"}"), object(t, "Thing", "copy: "+fmt.Sprintf(shape, secret))
			kube.FoldStringData(inSecret[i])
		}
		report := Report{
			Veil:    Veil{ShowsRest: rapid.Bool().Draw(t, "full"), ShowsNames: true},
			Effects: []objects.Effect{objects.Edit(inSecret[0], inSecret[1]), objects.Edit(copied[0], copied[1])},
			Faults:  []error{errors.New("refused " + secrets[1])},
		}
		shown := textOf(report) + fmt.Sprint(report.AllFaults())
		for _, secret := range secrets {
			if strings.Contains(shown, secret) || strings.Contains(shown, base64.StdEncoding.EncodeToString([]byte(secret))) {
				t.Fatal(shown)
			}
		}
		if !strings.Contains(shown, "~ data.key: "+veil.Hidden) {
			t.Fatal(shown)
		}
	})
}
