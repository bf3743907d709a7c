package dns

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// memoryDriver holds one zone. Like a real back end it refuses a stale write, and a CNAME beside another type.
type memoryDriver struct {
	sets map[Key]Set
	down error
}

func (d *memoryDriver) Zones(_ context.Context, name string) ([]Zone, error) {
	if zone := (Zone{ID: "Z1", Name: "example.test"}); zone.Contains(name) {
		return []Zone{zone}, d.down
	}
	return nil, d.down
}

func (d *memoryDriver) Get(_ context.Context, _ Zone, key Key) (Set, error) {
	set := d.sets[key]
	set.Key = key
	return set, d.down
}

func (*memoryDriver) Check(Zone, Set) error { return nil }

func (d *memoryDriver) Apply(_ context.Context, _ Zone, changes []Change) error {
	next := maps.Clone(d.sets)
	for _, change := range changes {
		if !change.Old.Equal(next[change.Old.Key]) {
			return ErrRejected
		}
		delete(next, change.Old.Key)
		if change.New.Exists() {
			next[change.Old.Key] = change.New
		}
	}
	for key := range next {
		if key.Type != "CNAME" && next[Key{key.Name, "CNAME"}].Exists() {
			return ErrRejected
		}
	}
	d.sets = next
	return nil
}

// newRun returns a manager that knows nothing of earlier runs.
func (d *memoryDriver) newRun() *Manager { return NewManager(map[string]Driver{"memory": d}, 0) }

func (d *memoryDriver) String() string {
	var lines []string
	for key, set := range d.sets {
		lines = append(lines, fmt.Sprint(strings.TrimSuffix(key.Name, ".example.test"), minus(set.Values)))
	}
	slices.Sort(lines)
	return strings.Join(lines, " ")
}

func text(label string, values ...string) Request {
	return Request{FQDN: label + ".example.test", Type: "TXT", RData: values}
}

func (d *memoryDriver) apply(t *testing.T, request Request, holdings []Holding) Outcome {
	t.Helper()
	outcome, err := d.newRun().Apply(t.Context(), request, holdings)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestValuesThatOthersWrote(t *testing.T) {
	for _, c := range []struct{ onConflict, status, applied, destroyed string }{
		{"", Pending, "a[spf]", "a[spf]"},
		{Merge, Applied, "a[ours spf]", "a[spf]"},
		{Replace, Applied, "a[ours]", ""},
	} {
		zone := &memoryDriver{sets: map[Key]Set{}}
		zone.apply(t, text("a", "spf"), nil)
		request := text("a", "ours")
		request.OnConflict = c.onConflict
		outcome := zone.apply(t, request, nil)
		applied := zone.String()
		_, err := zone.newRun().Remove(t.Context(), request, outcome.Holdings)
		if err != nil || outcome.Status != c.status || applied != c.applied || zone.String() != c.destroyed {
			t.Errorf("%q: %s with %q, then %q, %v", c.onConflict, outcome.Status, applied, zone, err)
		}
	}
}

func TestWhatBecomesOfTheEarlierSet(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*Request)
		want  string
		fails bool
	}{
		"deleted":          {func(*Request) {}, "b[new]", false},
		"abandoned":        {func(r *Request) { r.Abandon = true }, "a[old] b[new]", false},
		"handed over":      {func(r *Request) { r.HandOver = []Key{{"a.example.test", "TXT"}} }, "a[old] b[new]", false},
		"protected":        {func(r *Request) { r.Protect = true }, "a[old]", true},
		"in a dry run":     {func(r *Request) { r.DryRun = true }, "a[old]", false},
		"outside any zone": {func(r *Request) { r.FQDN = "b.other.test" }, "a[old]", false},
		"in a CNAME's way": {func(r *Request) { *r = Request{FQDN: "a.example.test", Type: "CNAME", RData: []string{"to.test"}} }, "a[to.test.]", false},
	} {
		zone := &memoryDriver{sets: map[Key]Set{}}
		held := zone.apply(t, text("a", "old"), nil).Holdings
		request := text("b", "new")
		c.edit(&request)
		if _, err := zone.newRun().Apply(t.Context(), request, held); (err != nil) != c.fails || zone.String() != c.want {
			t.Errorf("%s: %q, %v", name, zone, err)
		}
	}
}

func TestBackEndThatIsDownFailsOnlyUnderStrict(t *testing.T) {
	zone := &memoryDriver{sets: map[Key]Set{}}
	request := text("a", "ours")
	held := zone.apply(t, request, nil).Holdings
	zone.down = errors.New("no answer")
	for _, request.Strict = range []bool{false, true} {
		outcome, applyErr := zone.newRun().Apply(t.Context(), request, held)
		warnings, removeErr := zone.newRun().Remove(t.Context(), request, held)
		if (applyErr != nil) != request.Strict || (removeErr != nil) != request.Strict || len(outcome.Holdings) != 1 || len(warnings) > 0 == request.Strict {
			t.Errorf("strict = %t: %+v, %v, %v, %v", request.Strict, outcome, applyErr, warnings, removeErr)
		}
	}
}

func TestHandOverWorksInEitherOrder(t *testing.T) {
	giver := text("a", "old")
	giver.HandOver = []Key{{"a.example.test", "TXT"}}
	receiver := Request{FQDN: "a.example.test", Type: "CNAME", RData: []string{"to.test"}}
	for _, giverFirst := range []bool{true, false} {
		zone := &memoryDriver{sets: map[Key]Set{}}
		held := zone.apply(t, giver, nil).Holdings
		run := zone.newRun()
		steps := []func() error{
			func() error { _, err := run.Apply(t.Context(), receiver, nil); return err },
			func() error { _, err := run.Remove(t.Context(), giver, held); return err },
		}
		if giverFirst {
			slices.Reverse(steps)
		}
		for _, step := range steps {
			if err := step(); err != nil || zone.String() == "" {
				t.Fatalf("giver first = %t: the name has %q, %v", giverFirst, zone, err)
			}
		}
		if zone.String() != "a[to.test.]" {
			t.Errorf("giver first = %t: %q", giverFirst, zone)
		}
	}
}

func TestImportAndDrift(t *testing.T) {
	zone := &memoryDriver{sets: map[Key]Set{}}
	zone.apply(t, text("a", "live"), nil)
	holding, err := zone.newRun().Import(t.Context(), Key{"a.example.test", "TXT"}, "example.test")
	if err != nil || !slices.Equal(holding.Values, []string{"live"}) {
		t.Fatal(holding, err)
	}
	for value, differs := range map[string]bool{"live": false, "wanted": true} {
		drift, err := zone.newRun().FindDrift(t.Context(), text("a", value), holding)
		if err != nil || reflect.DeepEqual(drift, Drift{}) == differs {
			t.Errorf("%s: %+v, %v", value, drift, err)
		}
	}
	if !zone.newRun().Equivalent(text("A", "x", "y"), text("a", "y", "x")) || zone.newRun().Equivalent(text("a", "x"), text("a", "X")) {
		t.Error("only the case of a name and the order of values are spelling")
	}
}

func TestOneBadSetOfManyStopsNoOther(t *testing.T) {
	zone := &memoryDriver{sets: map[Key]Set{}}
	dropped := zone.apply(t, text("dropped", "x"), nil).Holdings
	results := zone.newRun().ApplyAll(t.Context(), Bulk{
		Due:      map[string]Request{"good": text("good", "x"), "twin": text("good", "x"), "bad": {FQDN: "bad.example.test", Type: "A", RData: []string{"x"}}},
		Holdings: map[string][]Holding{"dropped": dropped},
	})
	if zone.String() != "good[x]" || results["bad"].Err == nil || len(results["twin"].Holdings) != 1 {
		t.Fatal(zone, results)
	}
}
