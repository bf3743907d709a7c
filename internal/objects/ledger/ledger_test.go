package ledger

import (
	"strings"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func object(t *testing.T, kind, fields string) *kube.Object {
	t.Helper()
	return kubetest.Object(t, "{apiVersion: v1, kind: "+kind+", metadata: {name: a, uid: u}, "+fields+"}")
}

func containerNamed(name string) Path {
	return Path{{Field: "spec"}, {Field: "containers", Item: kube.Fields{"name": name}, Keys: kube.Fields{"name": nil}}}
}

var (
	allContainers = Path{{Field: "spec"}, {Field: "containers"}}
	imageOfApp    = containerNamed("app").Then(Step{Field: "image"})
	dataKey       = Path{{Field: "data"}, {Field: "key"}}
	taint         = Path{{Field: "spec"}, WholeItem("taints", kube.Fields{"key": "gpu"})}
)

func TestRestoringUndoesAWrite(t *testing.T) {
	for name, c := range map[string]struct {
		before string
		path   Path
		value  any
	}{
		"a changed field":        {"spec: {containers: [{name: proxy}, {name: app, image: old}]}", imageOfApp, "new"},
		"an added field":         {"spec: {containers: [{name: app}]}", imageOfApp, "new"},
		"a removed item":         {"spec: {containers: [{name: a}, {name: app}, {name: z}]}", containerNamed("app"), nil},
		"an item without keys":   {"spec: {taints: [{key: other}]}", taint, kube.Fields{"key": "gpu"}},
		"its removal, by itself": {"spec: {taints: [{key: gpu}, {key: other}]}", taint, nil},
	} {
		live := object(t, "Pod", c.before)
		entry := Entry{Path: c.path}
		entry.Record(live)
		c.path.SetIn(live, c.value)
		if entry.IsRestored(live) {
			t.Errorf("%s: the write changed nothing", name)
		}
		entry.RestoreIn(live)
		if got := encode(live.Object); got != encode(object(t, "Pod", c.before).Object) || !entry.IsRestored(live) {
			t.Errorf("%s: restored to %s", name, got)
		}
	}
}

func TestWhichPathsOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b Path
		want bool
	}{
		{imageOfApp, imageOfApp, true},
		{imageOfApp, containerNamed("app"), true},
		{imageOfApp, allContainers, true},
		{imageOfApp, containerNamed("proxy"), false},
		{imageOfApp, dataKey, false},
	} {
		if c.a.Overlaps(c.b) != c.want || (Ledger{Entries: []Entry{{Path: c.b}}}).Overlaps(c.a) != c.want {
			t.Errorf("%s and %s: want %t", c.a, c.b, c.want)
		}
	}
}

func TestPathsOfManagedFields(t *testing.T) {
	inContainer := func(name string, more ...any) fieldpath.Path {
		return fieldpath.MakePathOrDie(append([]any{"spec", "containers", fieldpath.KeyByFields("name", name)}, more...)...)
	}
	for _, c := range []struct {
		managed         fieldpath.Path
		meets, contains bool
	}{
		{inContainer("app", "image"), true, true},
		{inContainer("app"), true, false},
		{inContainer("proxy", "image"), false, false},
		{fieldpath.MakePathOrDie("status"), false, false},
	} {
		if imageOfApp.Meets(c.managed) != c.meets || imageOfApp.Contains(c.managed) != c.contains {
			t.Errorf("%s: want %+v", c.managed, c)
		}
	}
}

// patched returns a live object in which a patch has set one field.
func patched(t *testing.T, kind, fields string, path Path, value any) (*kube.Object, Withheld) {
	live := object(t, kind, fields)
	entry := Entry{Path: path, Parents: path.ParentsIn(live), Stored: DigestOf(value, live)}
	entry.Record(live)
	path.SetIn(live, value)
	withheld := Withheld{}
	kube.Annotate(live, map[string]string{ownership.LedgerPrefix + "id": Ledger{UID: "u", Entries: []Entry{entry}}.Annotation(live, withheld)})
	return live, withheld
}

func TestWhatNoAnnotationHolds(t *testing.T) {
	for _, c := range []struct {
		kind, former string
		isWithheld   bool
	}{{"ConfigMap", "small", false}, {"ConfigMap", strings.Repeat("x", roomForValues), true}, {"Secret", "c2VjcmV0", true}} {
		live, withheld := patched(t, c.kind, "data: {key: "+c.former+"}", dataKey, "new")
		entry, _ := On(live)["id"].Find(dataKey)
		if entry.HadValue() == c.isWithheld || strings.Contains(withheld[entry.BackupKey()], c.former) != c.isWithheld {
			t.Errorf("%s with %d bytes: want withheld = %t", c.kind, len(c.former), c.isWithheld)
		}
	}
}

func TestCopyOfAnObjectHasNoLedger(t *testing.T) {
	live, _ := patched(t, "ConfigMap", "data: {key: old}", dataKey, "new")
	live.SetUID("copy")
	if found := On(live); len(found) > 0 {
		t.Fatal(found)
	}
}

func TestOwnerKeepsPatchedFieldsAndTellsWhatItWants(t *testing.T) {
	live, _ := patched(t, "Pod", "spec: {containers: [{name: app, image: first}]}", imageOfApp, "patched")
	wants := object(t, "Pod", "spec: {containers: [{name: app, image: second}]}")
	target := wants.DeepCopy()
	KeepPatched(target, live)
	Owner{Manager: "owner", Wants: wants}.Tell(target, live)
	entry, _ := On(target)["id"].Find(imageOfApp)
	if !entry.IsIntact(target) || entry.Before != `"second"` {
		t.Fatal(target, entry)
	}

	renamed := object(t, "Pod", "spec: {containers: [{name: renamed}]}")
	KeepPatched(renamed, live)
	if imageOfApp.ValueIn(renamed) != nil || !entry.LostItem(renamed).Equal(containerNamed("app")) {
		t.Fatal(renamed)
	}
}
