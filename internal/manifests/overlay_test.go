package manifests

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/redact"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestOverlaid(t *testing.T) {
	const rendered = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: 'yes'}}"
	configMaps := &OverlayTarget{Kind: "ConfigMap"}
	for name, c := range map[string]struct {
		overlay    Overlay
		want, fail string
		isIdle     bool
	}{
		"a merge without a name": {overlay: Overlay{"data: {b: c}", configMaps}, want: "data: {a: 'yes', b: c}"},
		"a JSON patch":           {overlay: Overlay{"- {op: replace, path: /data/a, value: b}", configMaps}, want: "data: {a: b}"},
		"no such target":         {overlay: Overlay{"data: {b: c}", &OverlayTarget{Kind: "Secret"}}, want: "data: {b: null}", isIdle: true},
		"empty":                  {overlay: Overlay{"# nothing", configMaps}, fail: "patches[0]: the patch is empty"},
	} {
		patched, idle, err := Overlaid(rendered, []Overlay{c.overlay})
		kubetest.WantError(t, name, err, c.fail)
		if err == nil {
			kubetest.WantFields(t, name, kubetest.Object(t, patched).Object, c.want)
		}
		if (len(idle) > 0) != c.isIdle {
			t.Errorf("%s: idle is %v", name, idle)
		}
	}
}

func TestErrorOfKustomizeKeepsNoSecret(t *testing.T) {
	files := map[string]string{"/a/.env": "PASSWORD=correct-horse\n", "/a/secret.yaml": "stringData: {a: battery-staple}"}
	for message, want := range map[string]string{
		"bad value correct-horse here":  "bad value " + redact.Hidden + " here",
		"bad value battery-staple here": "bad value " + redact.Hidden + " here",
		"cannot use map[a:b]":           "cannot use " + redact.Hidden,
		`cannot read "secret.yaml"`:     `cannot read "secret.yaml"`,
	} {
		if got := withoutContent(message, files); got != want {
			t.Errorf("%s: got %s", message, got)
		}
	}
}
