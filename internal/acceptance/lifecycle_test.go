package acceptance

import (
	"slices"
	"strings"
	"testing"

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
	*fixture
	kind kind
	// uid is that of the object after the first apply.
	uid string
}

const abandon = `deletion_policy = "abandon"`

var scenarios = []scenario{
	{"create", func(l life) { l.isKept("first") }},
	{"quiet plan", func(l life) {
		l.quiet()
		l.exits(0, "plan -detailed-exitcode -refresh=false", "!Warning")
	}},
	{"drift", func(l life) {
		l.check(l.cluster.Client().Merge(l.Context(), l.ref(l.kind), l.kind.showing("edited")))
		l.settles("differs at /" + strings.Join(l.kind.steps(), "/"))
		l.isKept("first")
	}},
	{"update", func(l life) {
		l.configure("second")
		l.settles("0 added, 1 changed, 0 destroyed")
		l.isKept("second")
	}},
	{"rename, destroy first", func(l life) { l.rename("z") }},
	{"rename, create first", func(l life) { l.rename("a") }},
	{"taint", func(l life) {
		l.succeeds("taint " + l.address())
		l.settles("1 added, 0 changed, 1 destroyed")
		l.isMadeAnew("first")
	}},
	{"replace, destroy first", func(l life) {
		l.succeeds("apply -replace="+l.address(), "1 added, 0 changed, 1 destroyed")
		l.quiet()
		l.isMadeAnew("first")
	}},
	{"replace, create first", func(l life) {
		l.configure("first", createBeforeDestroy)
		l.succeeds("apply -replace="+l.address(), "1 added, 0 changed, 1 destroyed", "!Warning:")
		l.quiet()
		l.isKept("first")
	}},
	{"import", func(l life) {
		l.succeeds("state rm " + l.address())
		if l.kind.importID == "" {
			l.fails("import "+l.address()+" NS/app", "does not support import")
			return
		}
		l.succeeds("import " + l.address() + " " + l.kind.importID)
		l.settles("0 added, 1 changed, 0 destroyed")
		l.isKept("first")
		l.isDestroyed()
	}},
	{"killed update", func(l life) {
		l.configure("second")
		l.faultWrite("apply", 1, testenv.WithholdReply)
		l.configure("third", l.kind.shortTimeout)
		l.settles()
		l.isKept("third")
	}},
	{"killed create", func(l life) {
		l.isDestroyed()
		l.faultWrite("apply", 1, testenv.WithholdReply)
		l.configure("second", l.kind.shortTimeout)
		l.settles()
		l.shows(l.kind, "second")
		l.configure("second")
		l.succeeds("apply")
		l.isDestroyed()
	}},
	{"saved plan on a fresh runner", func(l life) {
		l.configure("second")
		l.succeeds("plan -out=saved")
		l.moveToFreshRunner()
		l.succeeds("apply saved")
		l.quiet()
		l.isKept("second")
	}},
	{"abandon", func(l life) {
		l.configure("first", abandon)
		l.succeeds("apply")
		l.succeeds("destroy", "1 destroyed")
		l.isKept("first")
	}},
	{"protect", func(l life) {
		l.configure("first", protect)
		l.succeeds("apply")
		l.fails("plan -destroy", `deletion_policy is "protect"`)
		l.fails("apply -replace="+l.address(), `deletion_policy is "protect"`)
		l.isKept("first")
	}},
	{"destroy", func(l life) { l.isDestroyed() }},
}

func TestLifeCycle(t *testing.T) {
	t.Parallel()
	for _, k := range append(slices.Clone(kinds), patchKind) {
		for _, s := range scenarios {
			t.Run(k.name+"/"+s.name, func(t *testing.T) { s.run(beginLife(newKindsFixture(t, inProcess), k)) })
		}
	}
}

func beginLife(f *fixture, k kind) life {
	l := life{fixture: f, kind: k}
	f.useProxy()
	if k == patchKind {
		f.check(f.cluster.CreateAll(f.Context(), []*kube.Object{kube.NewObject(f.ref(k), nil)}))
	}
	l.configure("first")
	l.succeeds("apply", "1 added", "!Warning:")
	l.uid = string(l.live(k).GetUID())
	return l
}

func (l life) address() string { return l.kind.resourceType + ".this" }

func (l life) configure(value string, attributes ...string) {
	l.blocks(l.kind.block("this", value, attributes...))
}

// rename relies on the harness, which with one worker goes by the alphabet.
func (l life) rename(label string) {
	l.blocks(l.kind.block(label, "first"))
	if l.kind != patchKind {
		l.fails("plan -parallelism=1", "which another wants", "moved {", "CAPT_ALLOW_RECREATE")
		l.setenv("CAPT_ALLOW_RECREATE=true")
	}
	l.succeeds("apply -parallelism=1", "1 added, 0 changed, 1 destroyed")
	l.quiet()
	l.shows(l.kind, "first")
	l.isDestroyed()
}

func (l life) isKept(value string) {
	l.Helper()
	l.shows(l.kind, value)
	l.equal(string(l.live(l.kind).GetUID()), l.uid)
}

// isMadeAnew knows that a patch's object always stays.
func (l life) isMadeAnew(value string) {
	l.Helper()
	l.shows(l.kind, value)
	if stayed := string(l.live(l.kind).GetUID()) == l.uid; stayed != (l.kind == patchKind) {
		l.Fatalf("the object has stayed: %t", stayed)
	}
}

func (l life) isDestroyed() {
	l.Helper()
	l.succeeds("destroy", "1 destroyed", "!Warning:")
	if l.kind != patchKind {
		l.isEmpty()
		return
	}
	l.isKept("")
	if annotations := l.live(l.kind).GetAnnotations(); len(annotations) > 0 {
		l.Fatalf("the patch has left %v", annotations)
	}
}

func TestEveryKindWithEveryCLI(t *testing.T) {
	everyCLI(t, func(t *testing.T, cli testenv.Tool) {
		f := newKindsFixture(t, cli)
		w := newWorld(f, 0)
		first := w.states[0]
		first.settles("!Warning:")
		first.wants.value = "second"
		first.configure()
		first.settles("0 destroyed")
		first.succeeds("destroy")
		w.checkLeftovers()
	})
}
