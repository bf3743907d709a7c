package harness

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// walk is one phase of a command, with a server of its own.
type walk struct {
	*command
	*printer
	*scope
	config  *config
	server  tfprotov6.ProviderServer
	schemas schemas
	// changing guards the state and the plan.
	changing sync.Mutex
}

func (c *command) newWalk(config *config, to *printer) *walk {
	w := &walk{command: c, printer: to, scope: newScope(c.Dir, config), config: config, server: c.NewServer(c.id)}
	w.schemas = schemasOf(w.server)
	return w
}

// configure tells whether the provider has taken its configuration.
func (w *walk) configure() bool {
	config, _, err := w.schemas.provider.evaluate(w.config.provider, w.context(nil))
	if err != nil {
		return w.report(err)
	}
	encoded := w.schemas.provider.encode(config)
	validated := must(w.server.ValidateProviderConfig(w.ctx, &tfprotov6.ValidateProviderConfigRequest{Config: encoded}))
	if !w.say(validated.Diagnostics) {
		return false
	}
	configured := must(w.server.ConfigureProvider(w.ctx, &tfprotov6.ConfigureProviderRequest{Config: encoded}))
	return w.say(configured.Diagnostics)
}

func (w *walk) typeOf(i instance) resourceType {
	if i.typeName() == "terraform_data" {
		return terraformData{}
	}
	return w.servedType(i)
}

func (w *walk) servedType(i instance) served {
	all := w.schemas.resources
	if isSource(i.Resource) {
		all = w.schemas.sources
	}
	return served{ctx: w.ctx, server: w.server, name: i.typeName(), shape: all[i.typeName()]}
}

func isSource(address string) bool { return strings.HasPrefix(address, dataPrefix) }

// configured is a block's value for one instance.
type configured struct {
	value     cty.Value
	sensitive []string
}

// evaluate also has the provider validate the value.
func (w *walk) evaluate(b *block, repetition map[string]cty.Value) (c configured, ok bool) {
	of := instance{Resource: b.address}
	var err error
	c.value, c.sensitive, err = w.typeOf(of).schema().evaluate(b.attributes, w.context(repetition))
	switch {
	case err != nil:
		return c, w.report(err)
	case isSource(b.address):
		return c, w.say(w.servedType(of).validateSource(c.value))
	}
	return c, w.say(w.typeOf(of).validate(c.value))
}

// validate checks each block while nothing is known that it refers to.
func (c *command) validate(config *config) {
	w := c.newWalk(config, &c.printer)
	unknown := map[string]cty.Value{"count": cty.DynamicVal, "each": cty.DynamicVal}
	for _, b := range config.sorted() {
		w.evaluate(b, unknown)
	}
}

func (w *walk) readSource(b *block, config cty.Value) bool {
	of := instance{Resource: b.address}
	read := w.servedType(of).readSource(config)
	w.set(of, read.value)
	return w.say(read.diagnostics)
}

// store puts an answer in an object of the state.
func (w *walk) store(o *object, a answer) {
	known := cty.UnknownAsNull(a.value)
	o.Attributes = must(ctyjson.Marshal(known, w.typeOf(o.instance).schema().valueType()))
	o.Private = a.private
}

// outputs returns those that are known, and tells whether all are.
func (w *walk) outputs() (known map[string]output, complete bool) {
	known = map[string]output{}
	for name, attributes := range w.config.outputs {
		marked, diags := attributes["value"].Expr.Value(w.context(nil))
		value, _ := marked.UnmarkDeep()
		switch {
		case diags.HasErrors():
			w.report(diags)
		case value.IsWhollyKnown():
			encoded := must(json.Marshal(ctyjson.SimpleJSONValue{Value: value}))
			known[name] = output{Value: encoded, Sensitive: isTrue(attributes["sensitive"])}
		}
	}
	return known, len(known) == len(w.config.outputs)
}

// step is a node of a walk's graph. One that fails keeps those that need it from running.
type step struct {
	needed []*step
	run    func() (ok bool)
}

// runAll runs steps as soon as they may, and as many at once as -parallelism allows.
func (w *walk) runAll(waiting []*step) {
	type ending struct {
		step *step
		ok   bool
	}
	succeeded := map[*step]bool{}
	endings := make(chan ending)
	running := 0
	isBlocked := func(s *step) bool {
		return slices.ContainsFunc(s.needed, func(earlier *step) bool { return !succeeded[earlier] })
	}
	for {
		ready := slices.DeleteFunc(slices.Clone(waiting), isBlocked)
		switch {
		case len(ready) > 0 && running < w.parallelism && w.ctx.Err() == nil:
			next := w.choose(ready)
			waiting = slices.DeleteFunc(waiting, func(s *step) bool { return s == next })
			running++
			go func() { endings <- ending{next, next.run()} }()
		case running > 0:
			ended := <-endings
			succeeded[ended.step] = ended.ok
			running--
		case len(waiting) > 0 && !w.failed && w.ctx.Err() == nil:
			w.report(errors.New("the steps depend on each other in a cycle"))
			return
		default:
			w.report(w.ctx.Err())
			return
		}
	}
}

func (w *walk) choose(ready []*step) *step {
	if w.Order == nil {
		return ready[0]
	}
	return ready[w.Order.IntN(len(ready))]
}
