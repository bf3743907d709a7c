package patch

import (
	"fmt"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func widget(t *testing.T, fields string) *kube.Object {
	t.Helper()
	return kubetest.Object(t, "{apiVersion: a.test/v1, kind: Widget, metadata: {name: a}, "+fields+"}")
}

func TestWhatNoPatchMaySet(t *testing.T) {
	for fields, want := range map[string]string{
		"spec: {a: 1}":   "",
		"status: {a: 1}": "for controllers",
		"spec: {env: [{name: A, $patch: delete}]}":  "",
		"spec: {env: [{$patch: delete}]}":           "beside the keys",
		"spec: {env: [{name: A, $patch: replace}]}": "can only be",
		"spec: {a: {b: 1, $patch: delete}}":         "set it to null",
	} {
		kubetest.WantError(t, fields, Patch{Want: widget(t, fields)}.Validate(), want)
	}
	forged := widget(t, "")
	kube.Annotate(forged, map[string]string{ownership.OwnerKey: "us"})
	kubetest.WantError(t, "a mark", Patch{Want: forged}.Validate(), "cannot be patched")
}

func TestOnlyAListMayBeNamedByTwoPatches(t *testing.T) {
	patch := Patch{Want: widget(t, "spec: {size: 1, args: [a]}")}
	if got := fmt.Sprint(patch.Fields(), patch.SharedFields()); got != "[Widget default/a /spec/args Widget default/a /spec/size] [Widget default/a /spec/args]" {
		t.Fatal(got)
	}
}

func TestWhoTakesAFieldThatIsPatchedAlready(t *testing.T) {
	for name, c := range map[string]struct {
		first, second ownership.Holder
		refusal       string
		// left is the spec once the second patch is undone.
		left string
	}{
		"of the same state": {ownership.Holder{ID: "a", Origin: "here"}, ownership.Holder{ID: "b", Origin: "here"}, "", "{size: 1, name: first}"},
		"of another state":  {ownership.Holder{ID: "a", Origin: "there"}, ownership.Holder{ID: "b", Origin: "here"}, "patched by another resource", ""},
		"of a create that died": {
			ownership.Holder{ID: "a", Origin: "here", Unfinished: true}, ownership.Holder{ID: "b", Origin: "here", Unfinished: true}, "", "{size: 1, name: null}",
		},
	} {
		live := Patch{Holder: c.first, Want: widget(t, "spec: {size: 2, name: first}")}.decide(widget(t, "spec: {size: 1}")).next
		second := Patch{Holder: c.second, Want: widget(t, "spec: {size: 3}")}
		decided := second.decide(live)
		kubetest.WantError(t, name, decided.refusal(), c.refusal)
		if c.refusal == "" {
			kubetest.WantFields(t, name, second.Undoing().decide(decided.next).next.Object, "spec: "+c.left)
		}
	}
}

func TestRefreshTellsOfAFieldThatWasOverwritten(t *testing.T) {
	for mode, want := range map[string][2]int{drift.Correct: {1, 0}, drift.Warn: {0, 1}} {
		patch := Patch{Holder: ownership.Holder{ID: "a"}, Want: widget(t, "spec: {size: 2}"), Drift: drift.Policy{Mode: mode}}
		live := patch.decide(widget(t, "spec: {size: 1}")).next
		live.Object["spec"] = kube.Fields{"size": int64(3)}
		result, err := patch.check(t.Context(), nil, live)
		if err != nil || [2]int{len(result.Faults), len(result.Drifted)} != want {
			t.Errorf("%s: got %+v, %v", mode, result, err)
		}
	}
}

func TestWhichRefusalOfARestoreIsFinal(t *testing.T) {
	invalid := func(cause *field.Error) error {
		return apierrors.NewInvalid(schema.GroupKind{}, "a", field.ErrorList{cause})
	}
	immutable := invalid(field.Invalid(field.NewPath("spec"), "", "field is immutable"))
	froze := []ledger.Entry{{Path: ledger.Path{{Field: "immutable"}}}}
	for name, c := range map[string]struct {
		refusal error
		live    string
		dropped []ledger.Entry
		want    bool
	}{
		"an immutable field":        {immutable, "", nil, true},
		"the owner has built on it": {invalid(field.NotFound(field.NewPath("spec"), "volume")), "", nil, false},
		"frozen by the patch":       {immutable, "immutable: true", froze, true},
		"frozen by the owner":       {immutable, "immutable: true", nil, false},
	} {
		if got := isIrreversible(c.refusal, widget(t, c.live), c.dropped); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestRestoredFieldGoesBackToItsManager(t *testing.T) {
	size := ledger.Entry{Path: ledger.Path{{Field: "spec"}, {Field: "size"}}, Owner: "kubectl"}
	stillPatched := map[string]ledger.Ledger{"other": {Entries: []ledger.Entry{size}}}
	got := []string{
		formerOwner(fieldpath.MakePathOrDie("spec", "size"), []ledger.Entry{size}, nil),
		formerOwner(fieldpath.MakePathOrDie("spec", "size"), []ledger.Entry{size}, stillPatched),
		formerOwner(fieldpath.MakePathOrDie("spec", "name"), []ledger.Entry{size}, nil),
	}
	if !slices.Equal(got, []string{"kubectl", "", ""}) {
		t.Fatalf("%q", got)
	}
}
