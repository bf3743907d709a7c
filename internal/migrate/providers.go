package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// providerMap says which configuration of capt takes the place of each old one in a module.
type providerMap struct {
	// targets maps a name such as "helm.west" to one such as "capt.west". reasons says why it lacks a name.
	targets, reasons map[string]string
	// blocks are the configurations of capt that the module has or gets.
	blocks []*captBlock
	// inherited are the targets that the callers provide.
	inherited []string
}

type captBlock struct {
	name, connection, registries string
	// after names the old provider behind whose block it is written. It is "" for a block that exists.
	after string
}

func (p providerMap) whyNot(provider string) string {
	return cmp.Or(p.reasons[provider], "it has an unusual local name")
}

// captName returns the name of capt under the alias of an old provider.
func captName(provider string) string { return "capt" + provider[len(familyOf(provider)):] }

// neededProviders names the old providers that the convertible resources of a module, and of those below it, use.
func (m *module) neededProviders() (names []string) {
	for _, r := range m.moving() {
		names = append(names, r.provider)
	}
	for _, c := range m.calls {
		for _, name := range c.child.neededProviders() {
			if _, isOwn := c.child.providerBlock(name); !isOwn {
				names = append(names, cmp.Or(c.passed[name], name))
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return familyOf(name) == "" || strings.Contains(strings.Split(name, ".")[0], "_")
	})
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(slices.Index(families, familyOf(a))-slices.Index(families, familyOf(b)), strings.Compare(a, b))
	})
	return slices.Compact(names)
}

// mapProviders must have run for the module's callers.
func (m *module) mapProviders() {
	m.providers = providerMap{targets: map[string]string{}, reasons: map[string]string{}}
	hasBlocks := false
	for _, block := range m.blocks("provider") {
		hasBlocks = hasBlocks || familyOf(block.Labels[0]) != ""
		if block.Labels[0] == "capt" {
			m.providers.blocks = append(m.providers.blocks, &captBlock{name: nameOfProvider(block.Block), connection: connectionOf(block)})
		}
	}
	for _, name := range m.neededProviders() {
		block, isOwn := m.providerBlock(name)
		switch {
		case strings.Contains(m.unread, `provider "`+familyOf(name)) || strings.Contains(m.unread, `"provider"`):
			m.providers.reasons[name] = "a file that is not rewritten may configure it"
		case isOwn:
			settings, left := m.convertProvider(block)
			if left != nil {
				m.providers.reasons[name] = fmt.Sprintf("%s (line %d of its block's file)", left.Reason, left.At.Start.Line)
				continue
			}
			m.providers.configure(name, settings)
		case len(m.callers) > 0:
			m.inherit(name)
		case hasBlocks && name == familyOf(name):
			// It goes by the environment, which need not lead to the cluster of the others.
			m.providers.configure(name, providerSettings{})
		default:
			m.providers.targets[name] = captName(name)
			m.providers.inherited = append(m.providers.inherited, captName(name))
		}
	}
}

func connectionOf(capt located) string {
	var body paragraph
	for _, name := range []string{"cluster", "aws"} {
		if attribute := capt.Body.Attributes[name]; attribute != nil {
			body.set(name, capt.file.source(attribute.Expr.Range()))
		}
	}
	return body.String()
}

// configure gives an old provider a block of capt: one that reaches its cluster in the same way, or else a new one.
func (p *providerMap) configure(name string, settings providerSettings) {
	plain := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for _, block := range p.blocks {
		canTakeRegistries := settings.registries == "" || block.after != "" && block.registries == ""
		hasOtherAlias := block.after != "" && captName(block.after) != captName(name)
		if plain(block.connection) == plain(settings.connection()) && canTakeRegistries && !hasOtherAlias {
			block.registries = cmp.Or(block.registries, settings.registries)
			p.targets[name] = block.name
			return
		}
	}
	target := captName(name)
	for p.isTaken(target) {
		target = "capt." + strings.TrimPrefix(strings.TrimPrefix(target, "capt")+"_"+familyOf(name), ".")
		target = strings.Replace(target, "._", ".", 1)
	}
	p.blocks = append(p.blocks, &captBlock{name: target, connection: settings.connection(), registries: settings.registries, after: name})
	p.targets[name] = target
}

func (p providerMap) isTaken(target string) bool {
	return slices.Contains(p.inherited, target) || p.block(target) != nil
}

func (p providerMap) block(target string) *captBlock {
	for _, block := range p.blocks {
		if block.name == target {
			return block
		}
	}
	return nil
}

// inherit maps a provider that the callers pass. That works if each of them can pass one capt for all that share its name.
func (m *module) inherit(name string) {
	target := captName(name)
	if m.providers.block(target) != nil {
		m.providers.reasons[name] = "the module configures another provider of that alias itself"
		return
	}
	for _, c := range m.callers {
		passed := cmp.Or(c.passed[name], name)
		theirs := c.parent.providers.targets[passed]
		isImplicit := c.passed == nil
		switch earlier := cmp.Or(c.added[target], c.passed[target], theirs); {
		case theirs == "":
			m.providers.reasons[name] = c.parent.providers.whyNot(passed)
			return
		case earlier != theirs, isImplicit && theirs != "capt":
			m.providers.reasons[name] = fmt.Sprintf("module.%s is given providers that are configured differently; make their settings the same", c.name)
			return
		}
	}
	for _, c := range m.callers {
		c.added[target] = c.parent.providers.targets[cmp.Or(c.passed[name], name)]
	}
	m.providers.targets[name] = target
	m.providers.inherited = append(m.providers.inherited, target)
}

// usedTargets names the configurations of capt that the converted resources of a module, and of those below it, use.
func (m *module) usedTargets() (names []string) {
	for _, r := range m.moving() {
		names = append(names, r.newProvider)
	}
	for _, c := range m.calls {
		names = slices.AppendSeq(names, maps.Values(c.usedTargets()))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// usedTargets maps those that the child needs to the parent's.
func (c *call) usedTargets() map[string]string {
	used := map[string]string{}
	for _, name := range c.child.usedTargets() {
		if c.added[name] != "" {
			used[name] = c.added[name]
		}
	}
	return used
}
