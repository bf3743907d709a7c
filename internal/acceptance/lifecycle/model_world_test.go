package lifecycle_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// world is two states in one cluster and one DNS zone, and a second cluster that is none of theirs.
type world struct {
	states []*modelState
	random *rand.Rand
	// warnings has all that the user was warned of, but for change sets.
	warnings []string
	// excused has the things that may be left behind without a warning.
	excused map[thing]bool
	// deleted has the names in the DELETEs since the last snapshot.
	deleted         sync.Map
	writesElsewhere atomic.Int64
	// contexts has the text of the kubeconfig under each current context.
	contexts map[string]string
}

// modelState is one of them. The names of its things start with its own.
type modelState struct {
	*fixture.Fixture
	*world
	name string
	// wants is the configuration, and applied that of the last apply that succeeded.
	wants, applied modelConfig
	// holders has the addresses that have named each thing since then.
	holders                   map[thing][]string
	runners                   []fixture.Runner
	allowsRecreate, isTainted bool
}

// modelConfig says for each thing which resource has it. "" is none.
type modelConfig struct {
	value string
	// documents and records are in the resources x and y. Each other kind has one resource, under some label.
	documents, records, labels map[string]string
	// list names the instances of a count.
	list []string
	// chartHas is the role of one more object in the release's chart.
	chartHas string
	// lateName is an object's name, which is unknown in the plan after each change of lateness.
	lateName     string
	lateness     int
	createsFirst bool
	// handOver has quoted entries, as refusals have given them.
	handOver []string
}

// thing is an object, or with the kind "record" a DNS name.
type thing = kube.Ref

// home is the document of a Namespace that both states may name, and in which each has its dependent.
const home = "home"

var modelKinds = []fixture.Kind{fixture.ReleaseKind, fixture.ObjectKind, fixture.AddonKind, fixture.KubeconfigKind, fixture.PatchKind}

const modelTemplates = `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"}, data: {greeting: "{{ .Values.greeting }}"} }
{{ if ne .Values.has "nothing" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "{{ .Release.Name }}-more"
  {{ if eq .Values.has "hook" }}annotations: {helm.sh/hook: "pre-install,pre-upgrade"}{{ end }}
{{ end }}`

func (c modelConfig) clone() modelConfig {
	c.documents = maps.Clone(c.documents)
	c.records = maps.Clone(c.records)
	c.labels = maps.Clone(c.labels)
	c.handOver = slices.Clone(c.handOver)
	return c
}

func newWorld(f *fixture.Fixture, seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), excused: map[thing]bool{}}
	f.UseProxy().Observe = w.observe
	f.Provider += "\ndns = { " + f.RFC2136(f.BIND().Address) + " }"
	for i, project := range []*fixture.Fixture{f, f.Another()} {
		s := &modelState{Fixture: project, world: w, name: []string{"left", "right"}[i], holders: map[thing][]string{}, wants: modelConfig{
			value: "first", documents: map[string]string{"one": "x", "two": "y"}, records: map[string]string{"one": "x"}, labels: map[string]string{},
			list: []string{"a", "b", "c"}, chartHas: "template", lateName: "early",
		}}
		for _, k := range modelKinds {
			s.wants.labels[k.Name] = "a"
		}
		s.WriteChart("chart", fixture.OnlyTemplate(modelTemplates))
		f.Check(f.Cluster.CreateAll(f.Context(), []*kube.Object{kube.NewObject(s.objectOf(fixture.PatchKind), nil)}))
		s.configure()
		w.states = append(w.states, s)
	}
	return w
}

// addRunnersAndSecondCluster needs the harness. One state is named by its backend, and the other by its owner.
func (w *world) addRunnersAndSecondCluster(seed uint64) {
	left := w.states[0]
	right := w.states[1]
	other, err := fixture.SecondCluster()
	left.Check(err)
	left.Check(other.Client().EnsureNamespace(left.Context(), left.NS, time.Minute))
	proxy, err := other.NewProxy()
	left.Check(err)
	proxy.Observe = func(r *http.Request) {
		if fixture.IsWrite(r) {
			w.writesElsewhere.Add(1)
		}
	}
	w.contexts = map[string]string{"test": left.Cluster.KubeconfigFor(left.Proxy.URL, left.Cluster.Token), "other": other.KubeconfigFor(proxy.URL, other.Token)}
	left.UseBackend()
	right.Provider += "\nowner = \"right-NS\""
	for i, s := range w.states {
		s.Provider = strings.Replace(s.Provider, s.Proxy.Kubeconfig, filepath.Join(s.Project.Dir, "kubeconfig"), 1)
		s.Provider += fmt.Sprintf("\nplan_report = %q", filepath.Join(s.Project.Dir, "reports"))
		s.useContext("test")
		s.Harness.Order = rand.New(rand.NewPCG(seed, 1))
		s.wants.documents[[]string{home, "tenant"}[i]] = "x"
		s.configure()
	}
}

func (s *modelState) useContext(name string) { s.Write("kubeconfig", s.contexts[name]) }

// chooseRunner goes to a new runner, or back to one that was used before.
func (s *modelState) chooseRunner() {
	if len(s.runners) > 0 && s.random.IntN(2) == 0 {
		*s.Runner = pick(s.random, s.runners)
		return
	}
	s.MoveToFreshRunner()
	s.runners = append(s.runners, *s.Runner)
}

func (s *modelState) allowRecreate(allows bool) {
	if allows != s.allowsRecreate {
		s.AddEnv(fmt.Sprint("CAPT_ALLOW_RECREATE=", allows))
	}
	s.allowsRecreate = allows
}

func (s *modelState) document(name string) kube.Ref {
	switch name {
	case home:
		return kube.NamespaceRef(s.NS + "-home")
	case "tenant":
		return kube.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: s.NS + "-home", Name: s.name + "-tenant"}
	}
	return kube.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: s.NS, Name: s.name + "-" + name}
}

func (s *modelState) objectOf(k fixture.Kind) kube.Ref {
	ref := s.Ref(k)
	ref.Name = strings.Replace(ref.Name, "app", s.name+"-"+k.Name, 1)
	return ref
}

func (s *modelState) record(name string) thing {
	return thing{Kind: "record", Name: s.name + "-" + name + "." + s.NS + ".example.test"}
}

var wordApp = regexp.MustCompile(`\bapp\b`)

func (s *modelState) configure() {
	c := s.wants
	s.Logf("%s: %+v", s.name, c)
	for one, address := range s.addressesIn(c) {
		if !slices.Contains(s.holders[one], address) {
			s.holders[one] = append(s.holders[one], address)
		}
	}
	lifecycle := fmt.Sprintf("lifecycle { create_before_destroy = %t }", c.createsFirst)
	var blocks []string
	for _, label := range []string{"x", "y"} {
		blocks = append(blocks, s.manifestsOf(label, lifecycle), s.recordsOf(label))
	}
	for _, k := range modelKinds {
		if label := c.labels[k.Name]; label != "" {
			block := strings.Replace(k.Block(label, c.value, k.ShortTimeout, lifecycle), `"./chart"`, fmt.Sprintf("\"./chart\"\nvalues = [\"has: %s\"]", c.chartHas), 1)
			blocks = append(blocks, wordApp.ReplaceAllString(block, s.name+"-"+k.Name))
		}
	}
	const configMap = "api_version = \"v1\"\nkind = \"ConfigMap\"\nnamespace = \"NS\"\n"
	s.Blocks(append(blocks,
		fmt.Sprintf("resource \"capt_object\" \"listed\" {\n%scount = %d\nname = \"%s-listed-${[\"%s\"][count.index]}\"\n}", configMap, len(c.list), s.name, strings.Join(c.list, `", "`)),
		fmt.Sprintf("resource \"terraform_data\" \"late\" { input = { name = \"%s-named-%s\", nonce = %d } }", s.name, c.lateName, c.lateness),
		fmt.Sprintf("resource \"capt_object\" \"named\" {\n%sname = terraform_data.late.output.name\n}", configMap),
	)...)
}

func (s *modelState) handOverLine(forDNS bool) string {
	entries := slices.DeleteFunc(slices.Clone(s.wants.handOver), func(entry string) bool { return strings.HasSuffix(entry, `/A"`) != forDNS })
	if len(entries) == 0 {
		return "depends_on = []"
	}
	return "hand_over = [" + strings.Join(slices.Compact(slices.Sorted(slices.Values(entries))), ", ") + "]"
}

func (s *modelState) isHandedOver(c modelConfig, one thing) bool {
	return slices.Contains(c.handOver, `"`+objects.HandOverEntry(one)+`"`) || slices.Contains(c.handOver, `"`+one.Name+`/A"`)
}

func (s *modelState) manifestsOf(label, lifecycle string) string {
	entries := []string{lifecycle, s.handOverLine(false)}
	for _, name := range slices.Sorted(maps.Keys(s.wants.documents)) {
		if ref := s.document(name); s.wants.documents[name] == label {
			key := "value"
			if ref.IsNamespace() {
				// Its holders may not disagree on a label.
				key = s.name
			}
			entries = append(entries, fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: %q, labels: {%s: %s}}}", ref.Kind, ref.Name, ref.Namespace, key, s.wants.value))
		}
	}
	return fixture.ManifestsBlock(label, entries...)
}

func (s *modelState) recordsOf(label string) string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(s.wants.records)) {
		if s.wants.records[name] == label {
			entries = append(entries, fixture.Entry(name, s.name+"-"+name, "A", `"192.0.2.1"`))
		}
	}
	return fmt.Sprintf("resource \"capt_dns_records\" %q {\nrecords = { %s }\n%s\n}\n", label, strings.Join(entries, ", "), s.handOverLine(true))
}

// addressesIn returns, for each thing that a configuration wants, the resource that names it.
func (s *modelState) addressesIn(c modelConfig) map[thing]string {
	addresses := map[thing]string{}
	for name, label := range c.documents {
		addresses[s.document(name)] = label
	}
	for name, label := range c.records {
		addresses[s.record(name)] = label
	}
	for _, k := range modelKinds {
		addresses[s.objectOf(k)] = c.labels[k.Name]
	}
	for i, name := range c.list {
		addresses[s.document("listed-"+name)] = fmt.Sprint(i)
	}
	if c.lateName != "" {
		addresses[s.document("named-"+c.lateName)] = "named"
	}
	if c.chartHas == "template" {
		addresses[s.chartsMore()] = c.labels[fixture.ReleaseKind.Name]
	}
	maps.DeleteFunc(addresses, func(_ thing, address string) bool { return address == "" })
	return addresses
}

func (s *modelState) chartsMore() thing {
	return thing{APIVersion: "v1", Kind: "ServiceAccount", Namespace: s.NS, Name: s.name + "-release-more"}
}

func (s *modelState) thingsOf(c modelConfig) []thing {
	return slices.Collect(maps.Keys(s.addressesIn(c)))
}

func (s *modelState) allThings() []thing {
	things := []thing{s.record("one"), s.record("two"), s.chartsMore()}
	for _, name := range []string{"one", "two", "tenant", home, "listed-a", "listed-b", "listed-c", "listed-d", "named-early", "named-late"} {
		things = append(things, s.document(name))
	}
	for _, k := range modelKinds {
		things = append(things, s.objectOf(k))
	}
	return things
}

func (s *modelState) hasMovedAnything() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.holders)), func(addresses []string) bool { return len(addresses) > 1 })
}

// forgetMoves follows an apply that has succeeded. A user would take the hand_over lines out again, too.
func (s *modelState) forgetMoves(applied modelConfig) {
	s.applied = applied
	s.isTainted = false
	s.holders = map[thing][]string{}
	for one, address := range s.addressesIn(applied) {
		s.holders[one] = []string{address}
	}
	if s.wants.documents != nil {
		s.wants.handOver = nil
		s.configure()
	}
}

// renamedFrom returns the address under which state has a kind's resource, if the configuration has it under another alone.
func (s *modelState) renamedFrom(k fixture.Kind) string {
	listed := strings.Fields(s.Succeeds("state list"))
	label := s.wants.labels[k.Name]
	old := k.ResourceType + "." + map[string]string{"a": "z", "z": "a"}[label]
	if !slices.Contains(listed, old) || slices.Contains(listed, k.ResourceType+"."+label) {
		return ""
	}
	return old
}

// identityOf is "" for a thing that does not exist, and changes when an object is made anew.
func (s *modelState) identityOf(one thing) string {
	if one.Kind == "record" {
		answers, err := s.BIND().Lookup(one.Name, "A")
		s.Check(err)
		return strings.Join(answers, ", ")
	}
	live, err := s.Cluster.Client().Get(s.Context(), one)
	s.Check(err)
	if live == nil || live.GetDeletionTimestamp() != nil {
		return ""
	}
	return string(live.GetUID())
}

// provideHome plays whoever makes the Namespace for a dependent that no configuration has one for.
func (s *modelState) provideHome() {
	ref := s.document(home)
	client := s.Cluster.Client()
	if s.wants.documents["tenant"] == "" && s.identityOf(ref) == "" {
		return
	}
	s.Check(client.EnsureNamespace(s.Context(), ref.Name, time.Minute))
	live, err := client.Get(s.Context(), ref)
	s.Check(err)
	if len(ownership.MarksOn(live)) == 0 {
		s.excused[ref] = true
		s.Check(client.Merge(s.Context(), ref, kube.AnnotationPatch(nil, ownership.Mark{ID: ownership.Unclaimed}.Annotations(ref))))
	}
}
