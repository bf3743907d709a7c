package objects

import (
	"fmt"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestWriteOnlyValueIsWrittenOnlyWhenNewOrRenewed(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {%s}}"
	for name, c := range map[string]struct {
		live  string
		renew bool
		want  string
	}{
		"new key":         {"", false, "current"},
		"in the cluster":  {"key: a2VwdA==", false, "kept"},
		"with a revision": {"key: a2VwdA==", true, "current"},
	} {
		writeOnly := WriteOnly{Values: map[string]string{"key": "current"}, Renew: c.renew}
		want := kubetest.Object(t, fmt.Sprintf(secret, "key: ''"))
		filled := writeOnly.FilledIn(want, kubetest.Object(t, fmt.Sprintf(secret, c.live)))
		if got := kube.DataOf(filled)["key"]; got != c.want || kube.DataOf(want)["key"] != "" {
			t.Errorf("%s: got %q, and the wanted Secret has %v", name, got, kube.DataOf(want))
		}
	}
}
