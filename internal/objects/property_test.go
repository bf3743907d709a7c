package objects

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

// instance is what Terraform's state has of a resource.
type instance struct {
	holder    ownership.Holder
	inventory Inventory
	applied   []*kube.Object
}

// player plays Terraform's part for one resource in a state of its own.
type player struct {
	t       *testing.T
	cluster *kubetest.Cluster
	origin  string
	state   *instance
	// deposed are replaced instances that are still to be destroyed.
	deposed []*instance
	// killed is set by a fault. Nothing more is then written, and state is not saved.
	killed bool
}

func documents(text string, names ...string) []*kube.Object {
	all := []*kube.Object{kube.NewObject(namespace, nil)}
	for _, name := range names {
		all = append(all, kube.NewObject(kube.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace.Name, Name: name}, kube.Fields{"data": kube.Fields{"text": text}}))
	}
	return all
}

// run applies want to an instance, and returns what state has of it afterwards.
func (r *player) run(in instance, want []*kube.Object) (*instance, error) {
	// Each run has a shorter timeout than those before, so none waits for an earlier one's create to go stale.
	timeout := time.Hour * time.Duration(1_000_000-r.cluster.Version)
	intent := Intent{Holder: in.holder, Inventory: in.inventory, Want: want, Before: in.applied, Timeout: timeout}
	result, err := Apply(r.t.Context(), r.cluster, intent)
	in.inventory = result.Inventory
	if err == nil {
		err = Finish(r.t.Context(), r.cluster, in.holder, result)
	}
	if err == nil {
		in.holder.Unfinished = false
		in.applied = want
	}
	return &in, err
}

func (r *player) apply(want []*kube.Object, createFirst bool) error {
	from := instance{holder: ownership.Holder{ID: ownership.NewID(), Origin: r.origin, Unfinished: true}}
	replaced := r.state
	if r.state != nil && !createFirst {
		from = *r.state
		replaced = nil
	}
	next, err := r.run(from, want)
	if !r.killed && len(next.inventory.Refs) > 0 {
		r.state = next
		if replaced != nil {
			r.deposed = append(r.deposed, replaced)
		}
	}
	if err != nil {
		return err
	}
	return r.destroyDeposed()
}

func (r *player) destroyDeposed() error {
	for len(r.deposed) > 0 {
		if _, err := r.run(*r.deposed[0], nil); err != nil {
			return err
		}
		r.deposed = r.deposed[1:]
	}
	return nil
}

func (r *player) destroy() error {
	if err := r.destroyDeposed(); err != nil || r.state == nil {
		return err
	}
	_, err := r.run(*r.state, nil)
	if err == nil {
		r.state = nil
	}
	return err
}

var errFault = errors.New("fault")

// fault makes the nth write from now fail, lose its reply, or be the run's last.
func (r *player) fault(kind string, nth int) {
	var mu sync.Mutex
	writes := 0
	struck := false
	r.killed = false
	r.cluster.BeforeWrite = func() error {
		mu.Lock()
		defer mu.Unlock()
		writes++
		if r.killed || writes == nth && kind == "fail" {
			return errFault
		}
		return nil
	}
	r.cluster.AfterWrite = func() error {
		mu.Lock()
		defer mu.Unlock()
		if writes >= nth && !struck && (kind == "lose" || kind == "kill") {
			r.killed = kind == "kill"
			struck = true
			return errFault
		}
		return nil
	}
}

// heldBy returns the UIDs of the objects that have a mark of an origin.
func heldBy(c *kubetest.Cluster, origin string) map[kube.Ref]string {
	held := map[kube.Ref]string{}
	for ref, live := range c.Objects {
		if slices.ContainsFunc(ownership.MarksOn(live), func(m ownership.Mark) bool { return m.Origin == origin }) {
			held[ref] = string(live.GetUID())
		}
	}
	return held
}

// step runs one random command, and checks that it took nothing that is wanted or the other state's.
func (r *player) step(random *rand.Rand, other *player) (done string) {
	command := []string{"apply", "apply", "apply", "replace", "destroy"}[random.IntN(5)]
	kind := []string{"none", "fail", "lose", "kill"}[random.IntN(4)]
	nth := 1 + random.IntN(7)
	// One object stays, for a trail to start from. The x's are contested.
	names := []string{r.origin}
	for _, name := range []string{r.origin + "1", r.origin + "2", r.origin + "3", "x1", "x2"} {
		if random.IntN(5) < 2 {
			names = append(names, name)
		}
	}
	want := documents(fmt.Sprint(random.IntN(2)), names...)
	done = fmt.Sprintf("%s: %s %s, %s at write %d", r.origin, command, names, kind, nth)
	theirs := heldBy(r.cluster, other.origin)
	ours := heldBy(r.cluster, r.origin)
	r.fault(kind, nth)
	var err error
	if command == "destroy" {
		want = nil
		err = r.destroy()
	} else {
		err = r.apply(want, command == "replace")
	}
	if !maps.Equal(theirs, heldBy(r.cluster, other.origin)) {
		r.t.Errorf("%s changed what the other state holds", done)
	}
	for _, object := range want {
		ref := kube.RefOf(object)
		live := r.cluster.Objects[ref]
		if ours[ref] != "" && (live == nil || string(live.GetUID()) != ours[ref]) {
			r.t.Errorf("%s deleted %s", done, ref)
		}
		if err == nil && (live == nil || !r.state.holder.Holds(live) || kube.Text(live, "data", "text") != kube.Text(object, "data", "text")) {
			r.t.Errorf("%s succeeded without %s", done, ref)
		}
	}
	heldByOther := errors.Is(err, ErrHeld) && strings.Contains(err.Error(), " of "+other.origin)
	if err != nil && !errors.Is(err, errFault) && !heldByOther {
		r.t.Errorf("%s is stuck: %v", done, err)
	}
	return done + r.catchUp(want, err)
}

// catchUp runs a command again after the kills that leave no trail, which the guide on destroys names: those of a
// create that has not reached its second object or has written its last, and those of a destroy.
func (r *player) catchUp(want []*kube.Object, err error) string {
	if !r.killed || err == nil {
		return ""
	}
	r.fault("none", 0)
	if want == nil {
		return fmt.Sprint(", and again: ", r.destroy())
	}
	stateless := false
	finished := false
	for _, live := range r.cluster.Objects {
		for _, m := range ownership.MarksOn(live) {
			if m.Origin == r.origin && !r.knows(m.ID) {
				stateless = true
				finished = finished || !r.isUnfinished(m.ID)
			}
		}
	}
	switch {
	case stateless && finished:
		err = r.apply(want, true)
	case stateless:
		err = r.apply(documents("0", r.origin), true)
	default:
		return ""
	}
	return fmt.Sprint(", and again: ", err)
}

func (r *player) isUnfinished(id string) bool {
	for holder, create := range ownership.UnfinishedCreatesOn(r.cluster.Objects[namespace]) {
		if holder == id || slices.Contains(create.Continues, id) {
			return true
		}
	}
	return false
}

func (r *player) knows(id string) bool {
	return slices.ContainsFunc(append(r.deposed, r.state), func(in *instance) bool { return in != nil && in.holder.ID == id })
}

func TestNothingWantedIsDeletedAndNothingIsLeft(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 0))
		cluster := kubetest.NewCluster()
		both := []*player{{t: t, cluster: cluster, origin: "a"}, {t: t, cluster: cluster, origin: "b"}}
		var steps []string
		for range 2 + random.IntN(10) {
			at := random.IntN(2)
			steps = append(steps, both[at].step(random, both[1-at]))
		}
		for _, r := range both {
			r.fault("none", 0)
			if err := r.destroy(); err != nil {
				t.Error(err)
			}
		}
		for ref, live := range cluster.Objects {
			t.Errorf("%s is left, with %v", ref, live.GetAnnotations())
		}
		if t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, strings.Join(steps, "\n"))
		}
	}
}

func TestOfTwoRacersOneLoses(t *testing.T) {
	for nth := 1; nth <= 4; nth++ {
		cluster := kubetest.NewCluster()
		a := &player{t: t, cluster: cluster, origin: "a"}
		b := &player{t: t, cluster: cluster, origin: "b"}
		writes := 0
		errB := error(nil)
		cluster.BeforeWrite = func() error {
			writes++
			if writes == nth {
				errB = b.apply(documents("b", "x"), false)
			}
			return nil
		}
		errA := a.apply(documents("a", "x"), false)
		if errors.Is(errA, ErrHeld) == errors.Is(errB, ErrHeld) || errA != nil && errB != nil {
			t.Errorf("with b before write %d of a: %v and %v", nth, errA, errB)
		}
	}
}

func TestDeletionLosesToATakeOver(t *testing.T) {
	cluster := kubetest.NewCluster()
	a := &player{t: t, cluster: cluster, origin: "a"}
	if err := a.apply(documents("a", "x"), false); err != nil {
		t.Fatal(err)
	}
	cluster.BeforeWrite = func() error {
		cluster.BeforeWrite = nil
		_, err := Apply(t.Context(), cluster, Intent{Holder: ownership.Holder{ID: "b", Origin: "b"}, Want: documents("b", "x")[1:], Take: TakeOnce})
		return err
	}
	if err := a.destroy(); err != nil || len(heldBy(cluster, "b")) != 1 {
		t.Fatal(err, cluster.Objects)
	}
}

func TestJournalComesInBatches(t *testing.T) {
	var names []string
	for i := range 1500 {
		names = append(names, fmt.Sprint(strings.Repeat("n", 240), i))
	}
	r := &player{t: t, cluster: kubetest.NewCluster(), origin: "a"}
	if err := r.apply(documents("")[:1], false); err != nil {
		t.Fatal(err)
	}
	r.fault("kill", len(names))
	if err := r.apply(documents("", names...), false); !errors.Is(err, errFault) || len(r.cluster.Objects) < 1400 {
		t.Fatal(err, len(r.cluster.Objects))
	}
	r.fault("none", 0)
	if err := r.apply(documents("")[:1], false); err != nil || len(r.cluster.Objects) != 1 {
		t.Fatal(err, len(r.cluster.Objects))
	}
}
