package patch

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/hold"
)

// TestAnySeriesOfPatchesIsUndone has no copy in state, as after runs that all died.
func TestAnySeriesOfPatchesIsUndone(t *testing.T) {
	const named = "{apiVersion: a/v1, kind: A, metadata: {name: a, uid: u}, spec: %s}"
	specs := []string{
		"{size: 2}", "{size: null, name: b}", "{env: [{name: A, value: x}]}", "{env: [{name: B, value: x}, {name: C}]}", "{env: null}", "{env: [{name: B, more: {a: 1}}]}",
		"{args: [b, c]}", "{args: []}", "{deep: {a: {b: 1, c: 2}}}", "{deep: {a: {d: 3}}}", "{deep: 1}", "{limits: null}", "{limits: {cpu: 2, memory: 1}}",
	}
	original := objectFrom(t, fmt.Sprintf(named, "{size: 1, args: [a], env: [{name: A, value: a}], limits: {cpu: 1}}"))
	for seed := range uint64(500) {
		random, live := rand.New(rand.NewPCG(seed, 0)), original
		patch := Patch{Holder: hold.Holder{ID: "id", Origin: "here"}}
		var series []string
		for range 1 + random.IntN(4) {
			series = append(series, specs[random.IntN(len(specs))])
			patch.Want = objectFrom(t, fmt.Sprintf("{apiVersion: a/v1, kind: A, metadata: {name: a}, spec: %s}", series[len(series)-1]))
			live = patch.decide(live).next
			if patch.decide(live).Action != objects.Keep {
				t.Fatalf("%q does not settle: %s", series, patch.decide(live).Change)
			}
		}
		undone := patch.Undoing().decide(live)
		if len(undone.next.GetAnnotations()) == 0 {
			unstructured.RemoveNestedField(undone.next.Object, "metadata", "annotations")
		}
		if !reflect.DeepEqual(undone.next, original) || len(undone.warnings) > 0 {
			t.Fatalf("%q leaves %v %q", series, undone.next, undone.warnings)
		}
	}
}

func TestLedgerOnACopyCountsForNothing(t *testing.T) {
	const text = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: %s}}"
	patch := Patch{Holder: hold.Holder{ID: "id"}, Want: objectFrom(t, fmt.Sprintf(text, "ours"))}
	copied := patch.decide(objectFrom(t, fmt.Sprintf(text, "theirs"))).next
	copied.SetUID("other")
	if undone := patch.Undoing().decide(copied); kube.Text(undone.next, "data", "a") != "ours" {
		t.Fatal(undone.next)
	}
}

func objectFrom(t *testing.T, text string) *kube.Object {
	t.Helper()
	objects, err := kube.Decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func TestLedgerIsSaltedAndOneOfFormatOneIsStillRead(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: a, uid: %s}, data: {%s}}"
	patch := Patch{Holder: hold.Holder{ID: "id"}, Want: objectFrom(t, "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: b3Vycw==}}")}
	one, other := patch.decide(objectFrom(t, fmt.Sprintf(secret, "one", ""))), patch.decide(objectFrom(t, fmt.Sprintf(secret, "other", "")))
	salted, unsalted := one.ledger.Entries[0].Wanted, hold.Digest("b3Vycw==")
	if salted == unsalted || salted == other.ledger.Entries[0].Wanted {
		t.Fatal("the digest depends on the value alone")
	}

	key, old := hold.LedgerPrefix+"id", one.next
	kube.Annotate(old, map[string]string{key: strings.ReplaceAll(kube.Annotation(old, key), salted, unsalted)})
	if got := patch.decide(old); got.Action != objects.Keep {
		t.Errorf("a ledger of format 1 gives work: %s", got.Change)
	}
	if undone := patch.Undoing().decide(old); kube.Text(undone.next, "data", "a") != "" {
		t.Errorf("a ledger of format 1 is not undone: %q", undone.warnings)
	}
	patch.Want.Object["type"] = "Opaque"
	if renewed := kube.Annotation(patch.decide(old).next, key); strings.Contains(renewed, unsalted) {
		t.Errorf("a write keeps the digest without salt: %s", renewed)
	}
}
