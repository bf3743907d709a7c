package acceptance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/hold"
)

// world is two states in one cluster and one DNS zone.
type world struct {
	states []*modelState
	random *rand.Rand
	// warnings has all that the user was warned of, but for change sets.
	warnings []string
}

// modelState is one of them. The names of its things start with its own.
type modelState struct {
	*fixture
	*world
	name  string
	wants modelConfig
	// leavesNoTrail means that the next apply makes a resource or a record. Only the same apply again finds those after a kill.
	leavesNoTrail bool
	// hasPutOff means that an apply may have left deletions to the next.
	hasPutOff bool
}

// modelConfig says for each thing which resource has it. "" is none.
type modelConfig struct {
	value string
	// documents and records are in the resources x and y. Each other kind has one resource, under some label.
	documents, records, labels map[string]string
}

// home is the document of a Namespace that both states may name, and in which each has its tenant.
const home = "home"

var modelKinds = []kind{releaseKind, objectKind, addonKind, kubeconfigKind, patchKind}

func (c modelConfig) clone() modelConfig {
	return modelConfig{value: c.value, documents: maps.Clone(c.documents), records: maps.Clone(c.records), labels: maps.Clone(c.labels)}
}

func newWorld(f *fixture, seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0))}
	f.useProxy()
	f.provider += "\ndns = { " + f.rfc2136(f.bind().Address) + " }"
	for i, project := range []*fixture{f, f.another()} {
		s := &modelState{fixture: project, world: w, name: []string{"left", "right"}[i], wants: modelConfig{
			value: "first", documents: map[string]string{"one": "x", "two": "y"}, records: map[string]string{"one": "x"}, labels: map[string]string{},
		}}
		for _, k := range modelKinds {
			s.wants.labels[k.name] = "a"
		}
		if s.harness != nil {
			s.harness.Order = rand.New(rand.NewPCG(seed, 1))
			s.wants.documents[[]string{home, "tenant"}[i]] = "x"
		}
		s.writeChart("chart", onlyTemplate(strings.Replace(greetingConfigMap, "name: app", `name: "{{ .Release.Name }}"`, 1)))
		f.check(f.cluster.CreateAll(f.Context(), []*kube.Object{kube.NewObject(s.objectOf(patchKind), nil)}))
		s.configure()
		w.states = append(w.states, s)
	}
	return w
}

func (s *modelState) document(name string) kube.Ref {
	switch name {
	case home:
		return kube.NamespaceRef(s.ns + "-home")
	case "tenant":
		return kube.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: s.ns + "-home", Name: s.name + "-tenant"}
	}
	return kube.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: s.ns, Name: s.name + "-" + name}
}

func (s *modelState) objectOf(k kind) kube.Ref {
	ref := s.ref(k)
	ref.Name = strings.Replace(ref.Name, "app", s.name+"-"+k.name, 1)
	return ref
}

func (s *modelState) fqdn(name string) string {
	return s.name + "-" + name + "." + s.ns + ".example.test"
}

var wordApp = regexp.MustCompile(`\bapp\b`)

func (s *modelState) configure() {
	s.Logf("%s: %+v", s.name, s.wants)
	var blocks []string
	for _, label := range []string{"x", "y"} {
		blocks = append(blocks, s.manifestsOf(label), s.recordsOf(label))
	}
	for _, k := range modelKinds {
		if label := s.wants.labels[k.name]; label != "" {
			blocks = append(blocks, wordApp.ReplaceAllString(k.block(label, s.wants.value, k.shortTimeout), s.name+"-"+k.name))
		}
	}
	s.blocks(blocks...)
}

func (s *modelState) manifestsOf(label string) string {
	// One document stays, for a trail to start from.
	names := []string{"anchor-" + label}
	for _, name := range slices.Sorted(maps.Keys(s.wants.documents)) {
		if s.wants.documents[name] == label {
			names = append(names, name)
		}
	}
	var documents []string
	for _, name := range names {
		ref := s.document(name)
		documents = append(documents, fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: %q, labels: {value: %s}}}", ref.Kind, ref.Name, ref.Namespace, s.wants.value))
	}
	return manifestsBlock(label, documents...)
}

func (s *modelState) recordsOf(label string) string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(s.wants.records)) {
		if s.wants.records[name] == label {
			entries = append(entries, entry(name, s.name+"-"+name, "A", `"192.0.2.1"`))
		}
	}
	return fmt.Sprintf("resource \"capt_dns_records\" %q {\nrecords = { %s }\n}\n", label, strings.Join(entries, ", "))
}

// thing is an object, or with the kind "record" a DNS name.
type thing = kube.Ref

func (s *modelState) thingsOf(c modelConfig) (things []thing) {
	for name, label := range c.documents {
		if label != "" {
			things = append(things, s.document(name))
		}
	}
	for name, label := range c.records {
		if label != "" {
			things = append(things, thing{Kind: "record", Name: s.fqdn(name)})
		}
	}
	for _, k := range modelKinds {
		if c.labels[k.name] != "" {
			things = append(things, s.objectOf(k))
		}
	}
	return things
}

// identityOf is "" for a thing that does not exist, and changes when an object is made anew.
func (s *modelState) identityOf(one thing) string {
	if one.Kind == "record" {
		answers, err := s.bind().Lookup(one.Name, "A")
		s.check(err)
		return strings.Join(answers, ", ")
	}
	live, err := s.cluster.Client().Get(s.Context(), one)
	s.check(err)
	if live == nil || live.GetDeletionTimestamp() != nil {
		return ""
	}
	return string(live.GetUID())
}

// provideHome plays whoever makes the Namespace for a tenant that no configuration has one for.
func (s *modelState) provideHome() {
	ref, client := s.document(home), s.cluster.Client()
	if s.wants.documents["tenant"] == "" && s.identityOf(ref) == "" {
		return
	}
	s.check(client.EnsureNamespace(s.Context(), ref.Name, time.Minute))
	live, err := client.Get(s.Context(), ref)
	s.check(err)
	if len(hold.MarksOn(live)) == 0 {
		s.warnings = append(s.warnings, "provided "+ref.Name)
		s.check(client.Merge(s.Context(), ref, kube.AnnotationPatch(nil, hold.Mark{ID: hold.Unclaimed}.Annotations(ref))))
	}
}

func (w *world) noteWarnings(output string) {
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "Warning:") && !diffHeading.MatchString(line) {
			w.warnings = append(w.warnings, line)
		}
	}
}

// checkLeftovers checks that nothing is left of which nobody was warned.
func (w *world) checkLeftovers() {
	warned := strings.Join(w.warnings, "")
	for _, s := range w.states {
		everything := modelConfig{
			documents: map[string]string{"anchor-x": "x", "anchor-y": "y", "one": "x", "two": "x", "tenant": "x", home: "x"},
			records:   map[string]string{"one": "x", "two": "x"}, labels: map[string]string{"release": "a", "addon": "a", "kubeconfig": "a"},
		}
		for _, one := range s.thingsOf(everything) {
			if s.identityOf(one) != "" && !strings.Contains(warned, one.Name) {
				s.Errorf("%s is left without a warning", one.Name)
			}
		}
		patched, err := s.cluster.Client().Get(s.Context(), s.objectOf(patchKind))
		s.check(err)
		if kube.Text(patched, patchKind.steps()...) != "" && !strings.Contains(warned, patched.GetName()) {
			s.Errorf("%s stays patched without a warning", patched.GetName())
		}
	}
}
