package patch

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/objects/patch/patchtest"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

// TestAnySeriesOfPatchesIsUndone has no copy in state, as after runs that all died.
func TestAnySeriesOfPatchesIsUndone(t *testing.T) {
	const named = "{apiVersion: a/v1, kind: A, metadata: {name: a, uid: u}, spec: %s}"
	specs := []string{
		"{size: 2}", "{size: null, name: b}", "{env: [{name: A, value: x}]}", "{env: [{name: B, value: x}, {name: C}]}", "{env: null}", "{env: [{name: B, more: {a: 1}}]}",
		"{args: [b, c]}", "{args: []}", "{deep: {a: {b: 1, c: 2}}}", "{deep: {a: {d: 3}}}", "{deep: 1}", "{limits: null}", "{limits: {cpu: 2, memory: 1}}",
	}
	original := kubetest.Object(t, fmt.Sprintf(named, "{size: 1, args: [a], env: [{name: A, value: a}], limits: {cpu: 1}}"))
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		live := original
		patch := Patch{Holder: ownership.Holder{ID: "id", Origin: "here"}}
		var series []string
		for range 1 + random.IntN(4) {
			series = append(series, specs[random.IntN(len(specs))])
			patch.Want = kubetest.Object(t, fmt.Sprintf("{apiVersion: a/v1, kind: A, metadata: {name: a}, spec: %s}", series[len(series)-1]))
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
	patch := Patch{Holder: ownership.Holder{ID: "id"}, Want: kubetest.Object(t, fmt.Sprintf(text, "ours"))}
	copied := patch.decide(kubetest.Object(t, fmt.Sprintf(text, "theirs"))).next
	copied.SetUID("other")
	if undone := patch.Undoing().decide(copied); kube.Text(undone.next, "data", "a") != "ours" {
		t.Fatal(undone.next)
	}
}

func TestLedgerIsSaltedAndOneOfFormatOneIsStillRead(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: a, uid: %s}, data: {%s}}"
	patch := Patch{Holder: ownership.Holder{ID: "id"}, Want: kubetest.Object(t, "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: b3Vycw==}}")}
	one := patch.decide(kubetest.Object(t, fmt.Sprintf(secret, "one", "")))
	other := patch.decide(kubetest.Object(t, fmt.Sprintf(secret, "other", "")))
	salted := one.ledger.Entries[0].Wanted
	unsalted := ownership.Digest("b3Vycw==")
	if salted == unsalted || salted == other.ledger.Entries[0].Wanted {
		t.Fatal("the digest depends on the value alone")
	}

	key := ownership.LedgerPrefix + "id"
	old := one.next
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

// inMemory is an object that no server sees. The patch has no copy in state, as after runs that all died.
type inMemory struct {
	*testing.T
	live  *kube.Object
	patch Patch
}

func (m *inMemory) Read() kube.Fields      { return m.live.DeepCopy().Object["spec"].(kube.Fields) }
func (m *inMemory) Write(spec kube.Fields) { m.live.Object["spec"] = spec }
func (m *inMemory) Unpatch()               { m.live = m.patch.Undoing().decide(m.live).next }

func (m *inMemory) Patch(spec kube.Fields) {
	m.patch.Want = kube.NewObject(kube.RefOf(m.live), kube.Fields{"spec": spec})
	m.live = m.patch.decide(m.live).next
	if again := m.patch.decide(m.live); again.Action != objects.Keep {
		m.Errorf("%v does not settle: %s", spec, again.Change)
	}
}

func TestLaws(t *testing.T) {
	for seed := range uint64(3000) {
		live := kubetest.Object(t, "{apiVersion: a/v1, kind: A, metadata: {name: a, uid: u}}")
		patchtest.Check(t, seed, &inMemory{T: t, live: live, patch: Patch{Holder: ownership.Holder{ID: "id"}, MergeLists: true}})
		if t.Failed() {
			t.Fatal("seed", seed)
		}
	}
}

const schemaOfA = `{"components": {"schemas": {
	"A": {"x-kubernetes-group-version-kind": [{"group": "a", "version": "v1", "kind": "A"}], "properties": {"spec": {"allOf": [{"$ref": "#/components/schemas/Spec"}]}}},
	"Spec": {"properties": {
		"rules": {"type": "array", "x-kubernetes-list-map-keys": ["id", "zone"], "items": {"required": ["id"], "properties": {"id": {"default": 0}, "zone": {"default": "a"}}}},
		"env": {"type": "array", "x-kubernetes-patch-merge-key": "name", "items": {"properties": {"name": {}}}}}}}}}`

func TestListItems(t *testing.T) {
	schema, err := kube.ParseSchema([]byte(schemaOfA), kube.Ref{APIVersion: "a/v1", Kind: "A"}.GroupVersionKind())
	if err != nil {
		t.Fatal(err)
	}
	withSpec := func(spec string) *kube.Object {
		return kubetest.Object(t, "{apiVersion: a/v1, kind: A, metadata: {name: a}, spec: {"+spec+"}}")
	}
	for _, c := range []struct{ live, patch, patched string }{
		{"rules: [{id: 1, zone: a}, {id: 1, zone: b}]", "rules: [{id: 1, size: 2}]", "rules: [{id: 1, zone: a, size: 2}, {id: 1, zone: b}]"},
		{"rules: [{id: 1, name: a}]", "rules: [{id: 2, name: a}]", "rules: [{id: 1, name: a}, {id: 2, name: a}]"},
		{"rules: [{id: 1, name: a}]", "rules: [{name: a, size: 2}]", "rules: [{id: 1, name: a, size: 2}]"},
		{"rules: [{id: 1}]", "rules: []", "rules: [{id: 1}]"},
		{"rules: []", "rules: [{id: 1}]", "rules: [{id: 1}]"},
		{"size: 1", "rules: [], selfSigned: {}", "size: 1, rules: [], selfSigned: {}"},
		{"env: [{name: A, value: a}, {name: A, value: b}]", "env: [{name: A, value: c}]", "env: [{name: A, value: a}, {name: A, value: c}]"},
		{"env: [{name: B}]", "env: [{name: A, value: a}, {name: A, value: b}]", "env: [{name: B}, {name: A, value: b}]"},
		{"env: [{name: A}, {name: B}, {name: A}, {name: C}]", "env: [{name: A, $patch: delete}, {name: C, $patch: delete}]", "env: [{name: B}]"},
		{"refs: [{name: b}]", "refs: [{name: a, port: 1}, {name: a, port: 2}]", "refs: [{name: b}, {name: a, port: 1}, {name: a, port: 2}]"},
		{"ports: [{name: web, port: 80}]", "ports: [{name: web, port: 81}]", "ports: [{name: web, port: 81}]"},
		{"taints: [{key: a, effect: b}, {key: c}]", "taints: [{key: a, $patch: delete}]", "taints: [{key: c}]"},
		{"args: [a]", "args: [b]", "args: [b]"},
	} {
		patch := Patch{Holder: ownership.Holder{ID: "id"}, Want: withSpec(c.patch), schema: schema}
		patched := patch.decide(withSpec(c.live)).next
		undone := patch.Undoing().decide(patched).next
		for expected, got := range map[string]*kube.Object{c.patched: patched, c.live: undone} {
			if !reflect.DeepEqual(got.Object["spec"], withSpec(expected).Object["spec"]) {
				t.Errorf("%s on %s: got %v, want %s", c.patch, c.live, got.Object["spec"], expected)
			}
		}
	}
}

func TestRetreatLeavesOnlyWhatTheServerNeeds(t *testing.T) {
	var dropped []ledger.Entry
	for _, field := range []string{"a-volume", "needed", "sidecar"} {
		dropped = append(dropped, ledger.Entry{Path: ledger.Path{{Field: field}}})
	}
	giving, found := leastRetreat(dropped, func(r retreat) bool {
		stays := func(group string) bool { return slices.Contains(r.leaves, group) }
		return stays("/needed") && (stays("/a-volume") || !stays("/sidecar"))
	})
	if !found || !slices.Equal(giving.leaves, []string{"/needed"}) {
		t.Fatal(giving, found)
	}
}
