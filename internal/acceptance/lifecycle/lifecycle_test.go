package lifecycle_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// scenario is a part of the life that every kind has. It starts with the resource applied, and showing "first".
type scenario struct {
	name string
	run  func(l life)
}

// life is one resource of a kind.
type life struct {
	*fixture.Fixture
	kind fixture.Kind
	// uid is that of the object after the first apply.
	uid string
}

var scenarios = []scenario{
	{"create", func(l life) { l.isKept("first") }},
	{"quiet plan", func(l life) {
		l.Quiet()
		l.Exits(0, "plan -detailed-exitcode -refresh=false", "!Warning")
	}},
	{"drift", func(l life) {
		l.Check(l.Cluster.Client().Merge(l.Context(), l.Ref(l.kind), l.kind.Showing("edited")))
		l.Settles("differs at /" + strings.Join(l.kind.Steps(), "/"))
		l.isKept("first")
	}},
	{"update", func(l life) {
		l.configure("second")
		l.Settles("0 added, 1 changed, 0 destroyed")
		l.isKept("second")
	}},
	{"rename, destroy first", func(l life) { l.rename("z") }},
	{"rename, create first", func(l life) { l.rename("a") }},
	{"taint", func(l life) {
		l.Succeeds("taint " + l.address())
		l.Settles("1 added, 0 changed, 1 destroyed")
		l.isMadeAnew("first")
	}},
	{"replace, destroy first", func(l life) {
		l.Succeeds("apply -replace="+l.address(), "1 added, 0 changed, 1 destroyed")
		l.Quiet()
		l.isMadeAnew("first")
	}},
	{"replace, create first", func(l life) {
		l.configure("first", fixture.CreateBeforeDestroy)
		l.Succeeds("apply -replace="+l.address(), "1 added, 0 changed, 1 destroyed", "!Warning:")
		l.Quiet()
		l.isKept("first")
	}},
	{"import", func(l life) {
		l.Succeeds("state rm " + l.address())
		if l.kind.ImportID == "" {
			l.Fails("import "+l.address()+" NS/app", "does not support import")
			return
		}
		l.Succeeds("import " + l.address() + " " + l.kind.ImportID)
		l.Settles("0 added, 1 changed, 0 destroyed")
		l.isKept("first")
		l.isDestroyed()
	}},
	{"killed update", func(l life) {
		l.configure("second")
		l.FaultWrite("apply", 1, testenv.WithholdReply)
		l.configure("third", l.kind.ShortTimeout)
		l.Settles()
		l.isKept("third")
	}},
	{"killed create", func(l life) {
		l.isDestroyed()
		l.FaultWrite("apply", 1, testenv.WithholdReply)
		l.configure("second", l.kind.ShortTimeout)
		l.Settles()
		l.Shows(l.kind, "second")
		l.configure("second")
		l.Succeeds("apply")
		l.isDestroyed()
	}},
	{"saved plan on a fresh runner", func(l life) {
		l.configure("second")
		l.Succeeds("plan -out=saved")
		l.MoveToFreshRunner()
		l.Succeeds("apply saved")
		l.Quiet()
		l.isKept("second")
	}},
	{"abandon", func(l life) {
		l.configure("first", fixture.Abandon)
		l.Succeeds("apply")
		l.Succeeds("destroy", "1 destroyed")
		l.isKept("first")
	}},
	{"protect", func(l life) {
		l.configure("first", fixture.Protect)
		l.Succeeds("apply")
		l.Fails("plan -destroy", `deletion_policy is "protect"`)
		l.Fails("apply -replace="+l.address(), `deletion_policy is "protect"`)
		l.isKept("first")
	}},
	{"destroy", func(l life) { l.isDestroyed() }},
}

func TestLifeCycle(t *testing.T) {
	t.Parallel()
	for _, k := range append(slices.Clone(fixture.Kinds), fixture.PatchKind) {
		for _, s := range scenarios {
			t.Run(k.Name+"/"+s.name, func(t *testing.T) { s.run(beginLife(fixture.NewKindsFixture(t, fixture.InProcess), k)) })
		}
	}
}

func beginLife(f *fixture.Fixture, k fixture.Kind) life {
	l := life{Fixture: f, kind: k}
	f.UseProxy()
	if k == fixture.PatchKind {
		f.Check(f.Cluster.CreateAll(f.Context(), []*kube.Object{kube.NewObject(f.Ref(k), nil)}))
	}
	l.configure("first")
	l.Succeeds("apply", "1 added", "!Warning:")
	l.uid = string(l.Live(k).GetUID())
	return l
}

func (l life) address() string { return l.kind.ResourceType + ".this" }

func (l life) configure(value string, attributes ...string) {
	l.Blocks(l.kind.Block("this", value, attributes...))
}

// rename relies on the harness, which with one worker goes by the alphabet.
func (l life) rename(label string) {
	l.Blocks(l.kind.Block(label, "first"))
	if l.kind != fixture.PatchKind {
		l.Fails("plan -parallelism=1", "which another wants", "moved {", "CAPT_ALLOW_RECREATE")
		l.AddEnv("CAPT_ALLOW_RECREATE=true")
	}
	l.Succeeds("apply -parallelism=1", "1 added, 0 changed, 1 destroyed")
	l.Quiet()
	l.Shows(l.kind, "first")
	l.isDestroyed()
}

func (l life) isKept(value string) {
	l.Helper()
	l.Shows(l.kind, value)
	l.Equal(string(l.Live(l.kind).GetUID()), l.uid)
}

// isMadeAnew knows that a patch's object always stays.
func (l life) isMadeAnew(value string) {
	l.Helper()
	l.Shows(l.kind, value)
	if stayed := string(l.Live(l.kind).GetUID()) == l.uid; stayed != (l.kind == fixture.PatchKind) {
		l.Fatalf("the object has stayed: %t", stayed)
	}
}

func (l life) isDestroyed() {
	l.Helper()
	l.Succeeds("destroy", "1 destroyed", "!Warning:")
	if l.kind != fixture.PatchKind {
		l.IsEmpty()
		return
	}
	l.isKept("")
	if annotations := l.Live(l.kind).GetAnnotations(); len(annotations) > 0 {
		l.Fatalf("the patch has left %v", annotations)
	}
}

func TestEveryKindWithEveryCLI(t *testing.T) {
	fixture.EveryCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewKindsFixture(t, cli)
		w := newWorld(f, 0)
		first := w.states[0]
		first.Settles("!Warning:")
		first.wants.value = "second"
		first.configure()
		first.Settles("0 destroyed")
		first.Succeeds("destroy")
		w.checkLeftovers()
	})
}
