package migrate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/manifests"
)

// families are the providers whose resources are converted, by their usual local names.
var families = []string{"kubernetes", "helm", "kubectl"}

func familyOf(typeOrProvider string) string {
	name := typeOrProvider[:strings.IndexAny(typeOrProvider+".", "_.")]
	if !slices.Contains(families, name) {
		return ""
	}
	return name
}

// resource is a block of one of the families.
type resource struct {
	located
	oldType, oldLabel string
	newLabel          string
	// provider is the old one, such as "kubernetes.west", and newProvider the capt that takes its place.
	provider, newProvider string
	form                  form
	// exports has the JSONPaths that references to the resource need, by their names.
	exports map[string]string
	isLeft  bool
}

// form converts one sort of resource.
type form interface {
	newType() string
	// arguments returns the new body, without its meta-arguments.
	arguments(w *writer, r *resource) string
	// reference returns what takes the place of a path into the old resource, or nil if nothing does.
	reference(r *resource, path []step) *rewording
	// ignored does so for an entry of ignore_changes.
	ignored(r *resource, path []step) (ignoring, bool)
}

func (r *resource) address() string { return r.oldType + "." + r.oldLabel }

func (r *resource) newAddress() string { return r.form.newType() + "." + r.newLabel }

func (r *resource) hasInstances() bool {
	return r.Body.Attributes["count"] != nil || r.Body.Attributes["for_each"] != nil
}

func formOf(block located) (form, *Left) {
	switch peerType := block.Labels[0]; peerType {
	case "helm_release":
		return helmRelease{}, nil
	case "kubectl_manifest":
		return kubectlManifest{}, nil
	case "kubernetes_manifest":
		return manifestForm(block), nil
	default:
		if err := manifests.CheckWhole(peerType); err != nil {
			return nil, leave(block.DefRange(), aboutResources, "%s", err)
		}
		return typedForm(block)
	}
}

func providerOf(block located) string {
	if provider := block.Body.Attributes["provider"]; provider != nil {
		return block.file.providerName(provider.Expr)
	}
	return familyOf(block.Labels[0])
}

func (m *module) findResources() {
	for _, block := range m.blocks("data") {
		if familyOf(block.Labels[0]) != "" {
			m.leave("data."+strings.Join(block.Labels, "."), leave(block.DefRange(), aboutResources, "data sources are not converted"))
		}
	}
	for _, block := range m.blocks("resource") {
		if familyOf(block.Labels[0]) == "" {
			continue
		}
		r := &resource{located: block, oldType: block.Labels[0], oldLabel: block.Labels[1], provider: providerOf(block), exports: map[string]string{}}
		m.resources = append(m.resources, r)
		var left *Left
		r.form, left = formOf(block)
		if left == nil {
			_, left = r.convert()
		}
		m.leaveResource(r, left)
	}
}

// leaveResource does nothing for nil.
func (m *module) leaveResource(r *resource, left *Left) {
	if left != nil && !r.isLeft {
		r.isLeft = true
		m.leave(r.address(), left)
	}
}

// moving returns the resources that are converted.
func (m *module) moving() []*resource {
	return slices.DeleteFunc(slices.Clone(m.resources), func(r *resource) bool { return r.isLeft })
}

// chooseResources leaves those that could be converted, but whose surroundings cannot follow.
func (m *module) chooseResources() {
	for _, r := range m.moving() {
		r.newProvider = m.providers.targets[r.provider]
		if r.newProvider == "" {
			m.leaveResource(r, leave(r.DefRange(), aboutProviders, "its provider %s has no counterpart here: %s", r.provider, m.providers.whyNot(r.provider)))
		}
		if strings.Contains(m.unread, r.oldType) && regexp.MustCompile(`\b`+regexp.QuoteMeta(r.oldLabel)+`\b`).MatchString(m.unread) {
			m.leaveResource(r, leave(r.DefRange(), aboutOtherSource, "a file that is not rewritten names it"))
		}
	}
	for _, use := range m.references() {
		_, left := use.edits()
		m.leaveResource(use.resource, left)
	}
	m.chooseLabels()
}

var versionSuffix = regexp.MustCompile(`_v\d+(beta\d+)?$`)

// chooseLabels gives a suffix to all labels that would collide, with each other or with a resource of capt.
func (m *module) chooseLabels() {
	uses := map[string]int{}
	for _, block := range m.blocks("resource") {
		uses[strings.Join(block.Labels, ".")]++
	}
	for _, r := range m.moving() {
		r.newLabel = r.oldLabel
		uses[r.newAddress()]++
	}
	for _, r := range m.moving() {
		if uses[r.newAddress()] == 1 {
			continue
		}
		stem := r.oldLabel + "_" + versionSuffix.ReplaceAllString(strings.TrimPrefix(r.oldType, "kubernetes_"), "")
		r.newLabel = stem
		for number := 2; uses[r.newAddress()] > 0; number++ {
			r.newLabel = fmt.Sprint(stem, "_", number)
		}
		uses[r.newAddress()]++
	}
}

// rewriteResources changes the references first, since the resources' own expressions have some.
func (m *module) rewriteResources() error {
	for _, use := range m.references() {
		edits, _ := use.edits() // chooseResources has left the resources for which this fails.
		use.file.edits = append(use.file.edits, edits...)
	}
	if err := m.applyEdits(); err != nil {
		return err
	}
	for _, r := range m.moving() {
		blocks := m.blocks("resource")
		r.located = blocks[slices.IndexFunc(blocks, func(block located) bool { return strings.Join(block.Labels, ".") == r.address() })]
		text, left := r.convert()
		if left != nil {
			return fmt.Errorf("%s: %w", left.At, left)
		}
		r.file.replaceBlock(r.Block, fmt.Sprintf("%s\nmoved {\nfrom = %s\nto = %s\n}", text, r.address(), r.newAddress()))
	}
	return m.applyEdits()
}

func (m *module) applyEdits() error {
	for _, f := range m.files {
		if err := f.applyEdits(); err != nil {
			return err
		}
	}
	return nil
}

// Meta-arguments, by where they go in a converted block.
var (
	leadingMeta  = []string{"count", "for_each", "provider"}
	trailingMeta = []string{"depends_on", "lifecycle", "provisioner", "connection"}
)

// convert returns the new block.
func (r *resource) convert() (string, *Left) {
	w := &writer{file: r.file}
	var head, tail paragraph
	var ignored ignoring
	for _, item := range w.itemsOf(r.Body) {
		switch {
		case item.name == "provider":
		case slices.Contains(leadingMeta, item.name):
			head.add(item, r.file.source(item.at))
		case item.name == "lifecycle" && item.block != nil:
			var text string
			text, ignored = w.lifecycle(r, item.block)
			tail.add(item, text)
		case slices.Contains(trailingMeta, item.name):
			tail.add(item, r.file.source(item.at))
		}
	}
	if r.newProvider != "capt" && r.newProvider != "" {
		head.set("provider", r.newProvider)
	}
	w.ignoredPaths = ignored.pointers
	arguments := r.form.arguments(w, r)
	var live paragraph
	if len(w.ignoredPaths) > 0 {
		live.set("drift", "{ ignore = [{ paths = "+quotedList(w.ignoredPaths)+" }] }")
	}
	if len(r.exports) > 0 {
		live.set("exports", quotedMap(r.exports))
	}
	body := joinParagraphs(head.String(), arguments, live.String(), tail.String())
	return fmt.Sprintf("resource %q %q {\n%s}\n", r.form.newType(), r.newLabel, body), w.left
}

// ownItems returns a resource's arguments and blocks without the meta-arguments.
func (w *writer) ownItems(r *resource) []item {
	return slices.DeleteFunc(w.itemsOf(r.Body), func(one item) bool {
		return slices.Contains(leadingMeta, one.name) || slices.Contains(trailingMeta, one.name)
	})
}
