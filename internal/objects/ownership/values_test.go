package ownership

import (
	"fmt"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func TestAppliedValuesAreOnlyThoseThatWeWrote(t *testing.T) {
	all, err := kube.Decode(`
apiVersion: v1
kind: Thing
metadata:
  name: a
  managedFields:
  - {manager: terraform-provider-capt, operation: Apply, fieldsV1: {"f:spec": {"f:ours": {}, "f:patched": {}, "f:filled": {}, "f:env": {'k:{"name":"B"}': {"f:value": {}}}}}}
  - {manager: terraform-provider-capt-patch, operation: Update, fieldsV1: {"f:spec": {"f:patched": {}}}}
  - {manager: kubectl, operation: Update, fieldsV1: {"f:spec": {"f:edited": {}, "f:filled": {"f:key": {}}}}}
spec: {ours: one, patched: secret, edited: secret, filled: {key: secret}, defaulted: secret, env: [{name: A, value: secret}, {name: B, value: two}]}`)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(Holder{ID: "us"}.AppliedValues(all[0])); got != "[map[ours:one] map[value:two]]" {
		t.Fatal(got)
	}
}
