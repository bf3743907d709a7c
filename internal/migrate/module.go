package migrate

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// module is the source in one folder.
type module struct {
	folder string
	files  []*file
	// unread is the text of the files that are not rewritten: JSON, overrides and links.
	unread string
	// calls are those of this module to local ones, and callers those of others to this one.
	calls, callers []*call
	// hasUnreadParts means that something which is not rewritten may use the module's providers.
	hasUnreadParts bool

	resources []*resource
	providers providerMap
	left      []Left
}

// call is a module block with a local source.
type call struct {
	parent, child *module
	name          string
	// passed has its providers argument, which is nil if it has none, and added what capt needs there.
	passed, added map[string]string
}

// located is a top-level block with its file.
type located struct {
	*hclsyntax.Block
	file *file
}

func (m *module) blocks(blockType string) (found []located) {
	for _, f := range m.files {
		for _, block := range blocksOf(f.body, blockType) {
			found = append(found, located{block, f})
		}
	}
	return found
}

func (m *module) leave(subject string, left *Left) {
	left.Subject = subject
	m.left = append(m.left, *left)
}

// loadModules returns the module in a folder and the local ones that it calls, each after all of its callers.
func loadModules(folder string) ([]*module, error) {
	linked, err := linkedFiles(folder)
	if err != nil {
		return nil, err
	}
	l := loader{byFolder: map[string]*module{}, linked: linked}
	_, err = l.load(folder)
	slices.Reverse(l.finished)
	return l.finished, err
}

// linkedFiles returns the real paths of the files that links below a folder lead to.
func linkedFiles(folder string) (map[string]bool, error) {
	linked := map[string]bool{}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", folder, err)
		case entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			// A link that leads nowhere shares no file.
			target, _ := filepath.EvalSymlinks(filepath.Join(folder, path))
			linked[target] = true
		}
		return nil
	})
	return linked, err
}

type loader struct {
	linked   map[string]bool
	byFolder map[string]*module
	finished []*module
}

func (l *loader) load(folder string) (*module, error) {
	folder, err := filepath.Abs(folder)
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return nil, err
	}
	if known := l.byFolder[folder]; known != nil {
		if !slices.Contains(l.finished, known) {
			return nil, fmt.Errorf("the module in %s calls itself", folder)
		}
		return known, nil
	}
	m := &module{folder: folder}
	l.byFolder[folder] = m
	if err := m.readFiles(l.linked); err != nil {
		return nil, err
	}
	for _, block := range m.blocks("module") {
		if err := l.follow(m, block); err != nil {
			return nil, err
		}
	}
	l.finished = append(l.finished, m)
	return m, nil
}

func (l *loader) follow(m *module, block located) error {
	source, _ := constantText(block.Body.Attributes["source"])
	if !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../") {
		m.hasUnreadParts = true
		m.leave("module."+block.Labels[0], leave(block.DefRange(), aboutOtherSource, "a remote module is not read, and keeps the providers that it has"))
		return nil
	}
	child, err := l.load(filepath.Join(m.folder, source))
	if err != nil {
		return err
	}
	c := &call{parent: m, child: child, name: block.Labels[0], added: map[string]string{}}
	if providers := block.Body.Attributes["providers"]; providers != nil {
		c.passed = map[string]string{}
		pairs, _ := hcl.ExprMap(providers.Expr) // Terraform refuses anything else.
		for _, pair := range pairs {
			c.passed[block.file.providerName(pair.Key)] = block.file.providerName(pair.Value)
		}
	}
	m.calls = append(m.calls, c)
	child.callers = append(child.callers, c)
	return nil
}

// providerName also reads the quoted form of Terraform 0.11.
func (f *file) providerName(expr hcl.Expression) string {
	return strings.Trim(f.source(expr.Range()), `"`)
}

// labelCounts has the number of labels of the blocks whose labels are used.
var labelCounts = map[string]int{"resource": 2, "data": 2, "module": 1, "provider": 1}

func (m *module) readFiles(linked map[string]bool) error {
	entries, err := os.ReadDir(m.folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(m.folder, entry.Name())
		switch reason := reasonNotToRead(entry, linked[path]); {
		case entry.IsDir(), strings.HasPrefix(entry.Name(), "."):
		case reason != "":
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			m.unread += string(text)
			m.hasUnreadParts = true
			m.leave("this file", leave(hcl.Range{Filename: path, Start: hcl.InitialPos}, aboutOtherSource, "%s", reason))
		case filepath.Ext(path) == ".tf":
			f, err := readFile(path)
			if err != nil {
				return err
			}
			for _, block := range f.body.Blocks {
				if len(block.Labels) < labelCounts[block.Type] {
					return fmt.Errorf("%s: this %s block lacks a label", block.DefRange(), block.Type)
				}
			}
			m.files = append(m.files, f)
		}
	}
	if len(m.files) == 0 && !m.hasUnreadParts {
		return fmt.Errorf("%s has no .tf file; name the folder of a Terraform module", m.folder)
	}
	return nil
}

func reasonNotToRead(entry os.DirEntry, isLinked bool) string {
	switch name := entry.Name(); {
	case strings.HasSuffix(name, ".tf.json"):
		return "JSON is not rewritten"
	case name == "override.tf", strings.HasSuffix(name, "_override.tf"):
		return "an override file is not rewritten"
	case strings.HasSuffix(name, ".tf") && (isLinked || entry.Type()&os.ModeSymlink != 0):
		return "a file that modules share by a link is not rewritten"
	}
	return ""
}
