package objects

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

var (
	configMap = kube.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shared", Name: "one"}
	namespace = kube.NamespaceRef("shared")
	us        = ownership.Holder{ID: "us", Origin: "here", Legacy: "manifests/ours"}
	now       = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
)

type annotations = map[string]string

func marked(ref kube.Ref, id, origin string, more ...func(*ownership.Mark)) annotations {
	m := ownership.Mark{ID: id, Origin: origin, Digest: Intent{}.digestOf(kube.NewObject(ref, nil))}
	for _, change := range more {
		change(&m)
	}
	return m.Annotations(ref)
}

func adopted(m *ownership.Mark) { m.Adopted = true }

func unfinished(id, origin string, staleIn time.Duration) annotations {
	return annotations{ownership.UnfinishedPrefix + id: ownership.Encode(ownership.UnfinishedCreate{Origin: origin, StaleAt: now.Add(staleIn)})}
}

func helms(name string) annotations {
	return annotations{installers.ReleaseNameKey: name, installers.ReleaseNamespaceKey: "shared"}
}

// fixedPeers answers yes for the ids that it has.
type fixedPeers struct{ keeps, inState string }

func (p fixedPeers) IsApplying(id string) bool        { return id == p.keeps }
func (p fixedPeers) Keeps(id string, _ kube.Ref) bool { return id == p.keeps }
func (p fixedPeers) IsInState(id string) bool         { return id == p.inState }

// situation is one object. Nil marks mean that it does not exist.
type situation struct {
	name     string
	ref      kube.Ref
	marks    []annotations
	observed Observed
	// setUp has the words create, new (to an update) and dropped.
	setUp  string
	intent Intent
	want   Action
}

func (s situation) decide() ChangeSet {
	in := s.intent
	ref := s.ref
	if ref.Name == "" {
		ref = configMap
	}
	in.Holder, in.Holder.Unfinished = us, strings.Contains(s.setUp, "create")
	in.Before = []*kube.Object{}
	if !strings.Contains(s.setUp, "new") && s.setUp != "create" {
		in.Inventory.Refs = []kube.Ref{ref}
		in.Before = []*kube.Object{kube.NewObject(ref, nil)}
	}
	if !strings.Contains(s.setUp, "dropped") {
		in.Want = []*kube.Object{kube.NewObject(ref, nil)}
	}
	if s.marks != nil {
		s.observed.Live = kube.NewObject(ref, nil)
		s.observed.Live.SetUID(types.UID("uid"))
		for _, more := range s.marks {
			kube.Annotate(s.observed.Live, more)
		}
	}
	return Decide(in, Snapshot{Refs: []kube.Ref{ref}, Objects: map[kube.Ref]Observed{ref.Identity(): s.observed}, Time: now})
}

func check(t *testing.T, situations []situation) {
	t.Helper()
	for _, s := range situations {
		if changes := s.decide(); len(changes) != 1 || changes[0].Action != s.want || changes[0].Reason == "" {
			t.Errorf("%s: want %s, got %+v", s.name, s.want, changes)
		}
	}
}

func with(all ...annotations) []annotations { return append([]annotations{}, all...) }

func TestDecideAboutOurOwnWantedObject(t *testing.T) {
	ours := marked(configMap, "us", "here")
	drifted := Observed{Drift: []string{"/data"}}
	warn := Intent{Drift: drift.Policy{Mode: drift.Warn}}
	off := Intent{Drift: drift.Policy{Mode: drift.Off}}
	check(t, []situation{
		{name: "absent", setUp: "create", want: Create},
		{name: "as wanted", marks: with(ours), want: Keep},
		{name: "drifted", marks: with(ours), observed: drifted, want: Update},
		{name: "drifted, with a warning only", marks: with(ours), observed: drifted, intent: warn, want: Keep},
		{name: "missing", want: Create},
		{name: "missing and not watched", intent: off, want: Keep},
		{name: "written by an update that died", marks: with(marked(configMap, "us", "here", func(m *ownership.Mark) { m.Digest = "other" })), intent: off, want: Update},
		{name: "state has moved", marks: with(marked(configMap, "us", "there")), want: UpdateMark},
		{name: "legacy mark", marks: with(annotations{ownership.OwnerKey: us.Legacy}), want: UpdateMark},
		{name: "version not served", marks: with(ours), observed: Observed{Unserved: true}, want: Defer},
		{name: "Helm's marks too", marks: with(ours, helms("app")), want: Keep},
		{name: "mark stripped", marks: with(), intent: Intent{Inventory: Inventory{UIDs: []string{"uid"}}}, want: Update},
		{name: "namesake", marks: with(), intent: Intent{Inventory: Inventory{UIDs: []string{"earlier"}}}, want: Foreign},
	})
}

func TestDecideAboutSomebodysWantedObject(t *testing.T) {
	theirs := marked(configMap, "them", "there")
	sibling := marked(configMap, "them", "here")
	once := Intent{Take: TakeOnce}
	check(t, []situation{
		{name: "unmarked", setUp: "create", marks: with(), want: Foreign},
		{name: "unmarked, taken", setUp: "create", marks: with(), intent: once, want: Update},
		{name: "another state's", setUp: "create", marks: with(theirs), want: Foreign},
		{name: "another state's, taken", setUp: "new", marks: with(theirs), intent: once, want: Update},
		{name: "not taken twice", marks: with(theirs), intent: once, want: Foreign},
		{name: "taken back on request", marks: with(theirs), intent: Intent{Take: TakeAll}, want: Update},
		{name: "imported", marks: with(theirs), intent: Intent{Inventory: Inventory{Imported: true}}, want: Update},
		{name: "predecessor's", setUp: "create", marks: with(sibling), want: Update},
		{name: "kept by a resource of this run", setUp: "create", marks: with(sibling), intent: Intent{Take: TakeAll, Peers: fixedPeers{keeps: "them"}}, want: Foreign},
		{name: "in this state under another name", setUp: "new", marks: with(annotations{ownership.OwnerKey: "manifests/other"}), intent: Intent{Peers: fixedPeers{inState: "manifests/other"}}, want: Update},
		{name: "lost within the state", marks: with(sibling), want: Foreign},
		{name: "lost to a create that died", marks: with(marked(configMap, "them", "here", func(m *ownership.Mark) { m.From = "us" })), want: Update},
		{name: "stale create", setUp: "create", marks: with(theirs, unfinished("them", "there", -time.Second)), want: Update},
		{name: "running create", setUp: "create", marks: with(theirs, unfinished("them", "there", time.Second)), want: Foreign},
		{name: "same legacy mark", setUp: "create", marks: with(annotations{ownership.OwnerKey: us.Legacy}), want: Update},
		{name: "other legacy mark", setUp: "create", marks: with(annotations{ownership.OwnerKey: "manifests/other"}), want: Foreign},
		{name: "unclaimed", setUp: "create", marks: with(annotations{ownership.OwnerKey: ownership.Unclaimed}), want: Update},
		{name: "taken by a release", marks: with(helms("app")), intent: once, want: Foreign},
		{name: "shared namespace", ref: namespace, setUp: "create", marks: with(marked(namespace, "them", "there")), want: Update},
		{name: "unmarked namespace", ref: namespace, setUp: "create", marks: with(), want: Foreign},
	})
}

func TestDecideAboutDroppedObject(t *testing.T) {
	ours := marked(configMap, "us", "here")
	shared := marked(namespace, "us", "here")
	abandon := Intent{Policy: PolicyAbandon}
	check(t, []situation{
		{name: "ours", setUp: "dropped", marks: with(ours), want: Delete},
		{name: "legacy", setUp: "dropped", marks: with(annotations{ownership.OwnerKey: us.Legacy}), want: Delete},
		{name: "legacy, to a failed create", setUp: "create dropped", marks: with(annotations{ownership.OwnerKey: us.Legacy}), want: Leave},
		{name: "unmarked", setUp: "dropped", marks: with(), want: Leave},
		{name: "successor's", setUp: "dropped", marks: with(marked(configMap, "them", "here")), want: Leave},
		{name: "abandoned", setUp: "dropped", marks: with(ours), intent: abandon, want: Disown},
		{name: "handed over", setUp: "dropped", marks: with(ours), intent: Intent{HandOver: NewHandOver([]string{"configmap/shared/one"})}, want: Disown},
		{name: "adopted", setUp: "dropped", marks: with(marked(configMap, "us", "here", adopted)), want: Delete},
		{name: "adopted by a failed create", setUp: "create dropped", marks: with(marked(configMap, "us", "here", adopted)), want: Disown},
		{name: "sole hold", ref: namespace, setUp: "dropped", marks: with(shared), want: Delete},
		{name: "one of two holds", ref: namespace, setUp: "dropped", marks: with(shared, marked(namespace, "them", "there")), want: Disown},
		{name: "shared with a release", ref: namespace, setUp: "dropped", marks: with(shared, helms("app")), want: Disown},
		{name: "abandoned hold", ref: namespace, setUp: "dropped", marks: with(shared), intent: abandon, want: Leave},
		{name: "namespace of a wanted object", ref: namespace, setUp: "dropped", marks: with(shared), intent: Intent{Stay: []kube.Ref{configMap}}, want: Disown},
	})
}

func TestRefusal(t *testing.T) {
	deletion := situation{setUp: "dropped", marks: with(marked(configMap, "us", "here"))}.decide()
	if deletion.Refusal(PolicyDelete) != nil || !strings.Contains(fmt.Sprint(deletion.Refusal(PolicyProtect)), "would delete ConfigMap shared/one") {
		t.Error("only protect refuses a deletion, and names it")
	}
	foreign := situation{setUp: "create", marks: with(marked(configMap, "them", "there"))}.decide()
	if err := foreign.Refusal(PolicyDelete); !strings.Contains(fmt.Sprint(err), "holder them of there") {
		t.Errorf("the holder is not named in %v", err)
	}
}

func TestDroppedNeedsNoScope(t *testing.T) {
	role := kube.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Name: "one"}
	inDefault := kube.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "default", Name: "one"}
	documents, err := kube.Decode("{apiVersion: rbac.authorization.k8s.io/v2, kind: ClusterRole, metadata: {name: one, namespace: ignored}}\n" +
		"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: one}}")
	if got := Dropped([]kube.Ref{role, inDefault, configMap}, documents); err != nil || !slices.Equal(got, []kube.Ref{configMap}) {
		t.Fatal(got, err)
	}
}
