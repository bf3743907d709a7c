package harness

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const dataPrefix = "data."

// config is the *.tf files of a folder.
type config struct {
	provider hclsyntax.Attributes
	// blocks has the resources and data sources by their addresses.
	blocks  map[string]*block
	outputs map[string]hclsyntax.Attributes
	// imports has ids by the addresses to import them to.
	imports map[string]string
}

// block is a resource or a data source.
type block struct {
	address string
	// attributes lacks the meta-arguments.
	attributes     hclsyntax.Attributes
	count, forEach *hclsyntax.Attribute
	// dependencies names all blocks that this one needs, however indirectly.
	dependencies                        []string
	createBeforeDestroy, preventDestroy bool
	ignoreChanges                       []string
}

func loadConfig(folder string) (*config, error) {
	c := &config{blocks: map[string]*block{}, outputs: map[string]hclsyntax.Attributes{}, imports: map[string]string{}}
	for _, path := range must(filepath.Glob(filepath.Join(folder, "*.tf"))) {
		file, diags := hclsyntax.ParseConfig(must(os.ReadFile(path)), filepath.Base(path), hcl.InitialPos)
		if diags.HasErrors() {
			return nil, diags
		}
		for _, declared := range file.Body.(*hclsyntax.Body).Blocks {
			if err := c.add(declared); err != nil {
				return nil, err
			}
		}
	}
	return c, c.link()
}

func (c *config) add(declared *hclsyntax.Block) error {
	attributes := declared.Body.Attributes
	labels := declared.Labels
	switch declared.Type {
	case "terraform":
	case "provider":
		c.provider = attributes
	case "resource":
		c.addBlock(labels[0]+"."+labels[1], declared.Body)
	case "data":
		c.addBlock(dataPrefix+labels[0]+"."+labels[1], declared.Body)
	case "output":
		c.outputs[labels[0]] = attributes
	case "import":
		id, _ := attributes["id"].Expr.Value(nil)
		c.imports[referencesIn(attributes["to"].Expr)[0]] = id.AsString()
	default:
		return fmt.Errorf("the harness knows no %s block; use a real CLI for it", declared.Type)
	}
	return nil
}

func (c *config) addBlock(address string, body *hclsyntax.Body) {
	b := &block{address: address, attributes: maps.Clone(body.Attributes), count: body.Attributes["count"], forEach: body.Attributes["for_each"]}
	for _, attribute := range body.Attributes {
		b.dependencies = append(b.dependencies, referencesIn(attribute.Expr)...)
	}
	for _, name := range []string{"count", "for_each", "depends_on"} {
		delete(b.attributes, name)
	}
	for _, lifecycle := range body.Blocks {
		settings := lifecycle.Body.Attributes
		b.createBeforeDestroy = isTrue(settings["create_before_destroy"])
		b.preventDestroy = isTrue(settings["prevent_destroy"])
		if ignored := settings["ignore_changes"]; ignored != nil {
			for _, name := range ignored.Expr.Variables() {
				b.ignoreChanges = append(b.ignoreChanges, name.RootName())
			}
		}
	}
	c.blocks[address] = b
}

func isTrue(attribute *hclsyntax.Attribute) bool {
	if attribute == nil {
		return false
	}
	value, _ := attribute.Expr.Value(nil)
	return value.True()
}

// referencesIn returns the addresses of the blocks that an expression names.
func referencesIn(expression hcl.Expression) (addresses []string) {
	for _, traversal := range expression.Variables() {
		name := func(i int) string { return traversal[i].(hcl.TraverseAttr).Name }
		switch root := traversal.RootName(); root {
		case "count", "each", "path":
		case "data":
			addresses = append(addresses, dataPrefix+name(1)+"."+name(2))
		default:
			addresses = append(addresses, root+"."+name(1))
		}
	}
	return addresses
}

// link completes the dependencies, and spreads create_before_destroy to them as Terraform does.
func (c *config) link() error {
	for _, b := range c.blocks {
		// The list grows while it is read.
		for i := 0; i < len(b.dependencies); i++ {
			needed := c.blocks[b.dependencies[i]]
			if needed == nil {
				return fmt.Errorf("%s refers to %s, which is not declared", b.address, b.dependencies[i])
			}
			needed.createBeforeDestroy = needed.createBeforeDestroy || b.createBeforeDestroy
			for _, further := range needed.dependencies {
				if !slices.Contains(b.dependencies, further) {
					b.dependencies = append(b.dependencies, further)
				}
			}
		}
	}
	for _, b := range c.blocks {
		slices.Sort(b.dependencies)
	}
	return nil
}

// sorted returns the blocks in the order of their addresses.
func (c *config) sorted() (blocks []*block) {
	for _, address := range slices.Sorted(maps.Keys(c.blocks)) {
		blocks = append(blocks, c.blocks[address])
	}
	return blocks
}

// isTargeted tells whether -target includes a resource.
func (c *config) isTargeted(address string, targets []string) bool {
	needsIt := func(target string) bool {
		targeted := c.blocks[target]
		return target == address || targeted != nil && slices.Contains(targeted.dependencies, address)
	}
	return len(targets) == 0 || slices.ContainsFunc(targets, needsIt)
}
