package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// rewriteProviders adds capt where a converted resource needs it, and removes the families that nothing uses any more.
func (m *module) rewriteProviders(all []*module) error {
	unused := unusedFamilies(all)
	used := m.usedTargets()
	m.writeProviderBlocks(used, unused)
	for _, block := range m.blocks("module") {
		at := slices.IndexFunc(m.calls, func(c *call) bool { return c.name == block.Labels[0] })
		if at >= 0 && m.calls[at].passed != nil {
			rewritePassed(block, m.calls[at], unused)
		}
	}
	m.rewriteRequirements(used, unused)
	return m.applyEdits()
}

// unusedFamilies returns those of which this run converts the last resource.
func unusedFamilies(all []*module) (unused []string) {
	isConverted := map[string]bool{}
	isUsed := map[string]bool{}
	for _, m := range all {
		if m.hasUnreadParts {
			return nil
		}
		for _, r := range m.resources {
			isConverted[familyOf(r.oldType)] = true
			isUsed[familyOf(r.oldType)] = isUsed[familyOf(r.oldType)] || r.isLeft
		}
		for _, family := range families {
			isUsed[family] = isUsed[family] || m.usesApartFromResources(family)
		}
	}
	return slices.DeleteFunc(slices.Clone(families), func(family string) bool { return isUsed[family] || !isConverted[family] })
}

func (m *module) usesApartFromResources(family string) bool {
	for _, block := range slices.Concat(m.blocks("data"), m.blocks("ephemeral")) {
		if len(block.Labels) > 0 && familyOf(block.Labels[0]) == family {
			return true
		}
	}
	for _, block := range m.blocks("removed") {
		if strings.Contains(block.file.source(block.Range()), family+"_") {
			return true
		}
	}
	return slices.ContainsFunc(m.files, func(f *file) bool { return strings.Contains(f.text, "provider::"+family+"::") })
}

func (m *module) writeProviderBlocks(used, unused []string) {
	written := map[string]string{}
	for _, block := range m.providers.blocks {
		if block.after != "" && slices.Contains(used, block.name) {
			written[block.after] = block.source()
		}
	}
	for _, old := range m.blocks("provider") {
		name := nameOfProvider(old.Block)
		switch isUnused := slices.Contains(unused, old.Labels[0]); {
		case isUnused && written[name] != "":
			old.file.replaceBlock(old.Block, written[name])
		case isUnused:
			old.file.remove(old.Range())
		case written[name] != "":
			old.file.insert(old.Range().End.Byte, "\n\n"+written[name])
		}
		delete(written, name)
	}
	// These take the place of providers that had no block.
	for _, name := range slices.Sorted(maps.Keys(written)) {
		m.files[0].append(written[name])
	}
}

func (b *captBlock) source() string {
	var body paragraph
	if _, alias, hasAlias := strings.Cut(b.name, "."); hasAlias {
		body.set("alias", quote(alias))
	}
	body.text += b.connection
	if b.registries != "" {
		body.set("registries", b.registries)
	}
	return format(`provider "capt" ` + body.object())
}

// remove takes a block or an attribute out with the white space before it.
func (f *file) remove(at hcl.Range) {
	start := len(strings.TrimRight(f.text[:at.Start.Byte], " \t\r\n"))
	if before := f.tokenAt(at.Start.Byte) - 1; before >= 0 && strings.ContainsAny(f.text[strings.LastIndex(f.text[:start], "\n")+1:start], "#/") {
		// A comment needs its line end.
		start = at.Start.Byte
	}
	f.edits = append(f.edits, edit{start, at.End.Byte, ""})
}

func (f *file) append(block string) {
	separator := "\n"
	if f.text != "" && !strings.HasSuffix(f.text, "\n") {
		separator = "\n\n"
	}
	f.insert(len(f.text), separator+block+"\n")
}

func rewritePassed(block located, c *call, unused []string) {
	passed := maps.Clone(c.passed)
	maps.DeleteFunc(passed, func(name, _ string) bool { return slices.Contains(unused, familyOf(name)) })
	maps.Copy(passed, c.usedTargets())
	if maps.Equal(passed, c.passed) {
		return
	}
	var entries paragraph
	for _, name := range slices.Sorted(maps.Keys(passed)) {
		entries.set(name, passed[name])
	}
	providers := block.Body.Attributes["providers"].Expr.Range()
	block.file.replaceBlock(block.Block, block.file.edited(block.Range().Start.Byte, block.Range().End.Byte, []edit{{providers.Start.Byte, providers.End.Byte, entries.object()}}))
}

func (m *module) rewriteRequirements(used, unused []string) {
	requirement := ""
	if len(used) > 0 {
		requirement = m.requirement(used)
	}
	for _, settings := range m.blocks("terraform") {
		for _, required := range blocksOf(settings.Body, "required_providers") {
			rewriteRequired(settings.file, required, requirement, unused)
			requirement = ""
		}
	}
	if requirement != "" {
		m.files[0].append(format("terraform {\nrequired_providers {\n" + requirement + "\n}\n}"))
	}
}

func (m *module) requirement(used []string) string {
	aliases := slices.DeleteFunc(slices.Clone(used), func(name string) bool { return name == "capt" || m.providers.block(name) != nil })
	if len(aliases) == 0 {
		return "capt = {\nsource = \"capt-project/capt\"\n}"
	}
	return fmt.Sprintf("capt = {\nsource = \"capt-project/capt\"\nconfiguration_aliases = [%s]\n}", strings.Join(aliases, ", "))
}

func rewriteRequired(f *file, required *hclsyntax.Block, requirement string, unused []string) {
	var entries paragraph
	isChanged := false
	for _, one := range (&writer{file: f}).itemsOf(required.Body) {
		if slices.Contains(unused, one.name) {
			isChanged = true
			continue
		}
		if one.name == "capt" {
			requirement = ""
		}
		entries.add(one, f.source(one.at))
	}
	if requirement != "" {
		entries.add(item{}, requirement)
	}
	if isChanged || requirement != "" {
		indented := format("terraform {\nrequired_providers " + entries.object() + "\n}")
		f.replace(required.Range(), strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(indented, "terraform {"), "}")))
	}
}
