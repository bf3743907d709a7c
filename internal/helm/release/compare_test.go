package release

import (
	"strings"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

func TestWhenADeployedRevisionDiffers(t *testing.T) {
	for name, c := range map[string]struct {
		values           input.Values
		inputs, manifest string
		reuses           bool
		want             string
	}{
		"as wanted":           {inputs: "now"},
		"other values":        {inputs: "now", values: input.Values{"a": "b"}, want: "the values differ"},
		"reused values":       {inputs: "now", values: input.Values{"a": "b"}, reuses: true},
		"another chart":       {inputs: "earlier", want: "the chart or its settings differ"},
		"upgraded by the CLI": {inputs: "now", manifest: "edited", want: "somebody else made the revision"},
	} {
		op := &operation{guard: &guard{history: historyOf("deployed:us", time.Time{})}}
		op.ReuseValues = c.reuses
		revision := op.history.Last()
		revision.Values = c.values
		revision.Labels[fingerprintLabel] = fingerprint(c.inputs, revision)
		revision.Manifest = c.manifest
		got, err := op.difference(revision, "now")
		if err != nil || !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
