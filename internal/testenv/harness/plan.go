package harness

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

type action string

const (
	keep    action = "stays"
	create  action = "will be created"
	update  action = "will be updated in-place"
	replace action = "must be replaced"
	destroy action = "will be destroyed"
	// readLater is for a data source that only the apply can read.
	readLater action = "will be read during apply"
)

// change is the plan for one object.
type change struct {
	instance
	action action
	// block is nil for a destroy, and prior for a create.
	block         *block
	repetition    map[string]cty.Value
	prior         *object
	before, after cty.Value
	private       []byte
	sensitive     []string
	imported      bool
}

type plan struct {
	config *config
	// state is as the refresh left it.
	state         *state
	changes       []*change
	outputsChange bool
	isDestroy     bool
}

func (p *plan) hasChanges() bool {
	return p.outputsChange || slices.ContainsFunc(p.changes, func(c *change) bool { return c.action != keep || c.imported })
}

// planner is the walk of a plan.
type planner struct {
	*walk
	plan *plan
	// beforeDestroy is true for the ordinary plan with which a destroy starts.
	beforeDestroy bool
}

func (c *command) plan(config *config) *plan {
	c.validate(config)
	if c.failed {
		return nil
	}
	if c.destroy {
		return c.planDestroy(config)
	}
	p := &planner{walk: c.newWalk(config, &c.printer), plan: &plan{config: config, state: c.state.clone()}}
	p.planAll()
	p.describe(p.plan)
	return p.plan
}

func (c *command) planDestroy(config *config) *plan {
	refreshed := c.state.clone()
	if c.refresh && len(refreshed.Objects) > 0 {
		// Terraform drops the warnings of this plan, unless it fails.
		first := &planner{walk: c.newWalk(config, new(printer)), plan: &plan{config: config, state: refreshed}, beforeDestroy: true}
		first.planAll()
		if first.failed {
			c.report(fmt.Errorf("the plan before the destroy failed\n%s", first.text.String()))
			return nil
		}
	}
	p := &planner{walk: c.newWalk(config, &c.printer), plan: &plan{config: config, state: refreshed, isDestroy: true}}
	if !p.configure() {
		return nil
	}
	var steps []*step
	for _, o := range refreshed.Objects {
		if len(c.targets) == 0 || slices.Contains(c.targets, o.Resource) {
			steps = append(steps, &step{run: func() bool { return p.planRemoval(o, false) }})
		}
	}
	p.runAll(steps)
	p.describe(p.plan)
	return p.plan
}

func (p *planner) planAll() {
	if !p.configure() {
		return
	}
	var steps []*step
	byAddress := map[string]*step{}
	for _, b := range p.config.sorted() {
		if p.config.isTargeted(b.address, p.targets) {
			byAddress[b.address] = &step{run: func() bool { return p.planBlock(b) }}
			steps = append(steps, byAddress[b.address])
		}
	}
	for address, s := range byAddress {
		for _, needed := range p.config.blocks[address].dependencies {
			s.needed = append(s.needed, byAddress[needed])
		}
	}
	for _, o := range p.plan.state.Objects {
		isUnwanted := o.Deposed || p.config.blocks[o.Resource] == nil
		if isUnwanted && p.config.isTargeted(o.Resource, p.targets) {
			steps = append(steps, &step{run: func() bool { return p.planRemoval(o, p.refresh) }})
		}
	}
	p.runAll(steps)
	if !p.failed {
		outputs, complete := p.outputs()
		p.plan.outputsChange = !complete || len(outputs)+len(p.plan.state.Outputs) > 0 && !reflect.DeepEqual(outputs, p.plan.state.Outputs)
	}
}

func (p *planner) record(c *change) {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.plan.changes = append(p.plan.changes, c)
}

// objectsOf returns a resource's objects that are not deposed, by their keys.
func (p *planner) objectsOf(resource string) map[string]*object {
	p.changing.Lock()
	defer p.changing.Unlock()
	found := map[string]*object{}
	for _, o := range p.plan.state.Objects {
		if o.Resource == resource && !o.Deposed {
			found[o.Key] = o
		}
	}
	return found
}

func (p *planner) planBlock(b *block) (ok bool) {
	if isSource(b.address) {
		return p.planSource(b)
	}
	instances, err := p.expand(b)
	ok = p.report(err)
	existing := p.objectsOf(b.address)
	for _, key := range slices.Sorted(maps.Keys(instances)) {
		planned := p.planInstance(&change{instance: instance{b.address, key}, block: b, repetition: instances[key], prior: existing[key]})
		ok = ok && planned
		delete(existing, key)
	}
	for _, key := range slices.Sorted(maps.Keys(existing)) {
		planned := p.planRemoval(existing[key], p.refresh)
		ok = ok && planned
	}
	return ok
}

func (p *planner) planSource(b *block) bool {
	config, ok := p.evaluate(b, nil)
	if !ok {
		return false
	}
	p.changing.Lock()
	waits := slices.ContainsFunc(p.plan.changes, func(c *change) bool { return c.action != keep && slices.Contains(b.dependencies, c.Resource) })
	p.changing.Unlock()
	c := &change{instance: instance{Resource: b.address}, block: b, action: readLater}
	if !waits && config.value.IsWhollyKnown() {
		ok = p.readSource(b, config.value)
		c.action = keep
		c.after = p.valueOf(b.address)
	}
	p.record(c)
	return ok
}

// load returns an object's value, which is null if a refresh finds it gone.
func (p *planner) load(o *object, refresh bool) (value cty.Value, ok bool) {
	t := p.typeOf(o.instance)
	a := t.decode(o.Attributes)
	ok = p.say(a.diagnostics)
	if !ok || !refresh {
		return a.value, ok
	}
	a = t.read(a.value, o.Private)
	ok = p.say(a.diagnostics)
	p.changing.Lock()
	defer p.changing.Unlock()
	if a.value.IsNull() {
		p.plan.state.remove(o)
	} else {
		p.store(o, a)
	}
	return a.value, ok
}

func (p *planner) planRemoval(o *object, refresh bool) bool {
	before, ok := p.load(o, refresh)
	if !ok || before.IsNull() || p.refreshOnly {
		return ok
	}
	t := p.typeOf(o.instance)
	nothing := t.schema().null()
	a := t.plan(before, nothing, nothing, o.Private)
	p.record(&change{instance: o.instance, action: destroy, prior: o, before: before, after: nothing, private: a.private})
	return p.say(a.diagnostics) && p.allowsDestroy(o.Resource)
}

func (p *planner) allowsDestroy(resource string) bool {
	b := p.config.blocks[resource]
	if b == nil || !b.preventDestroy || p.beforeDestroy {
		return true
	}
	return p.report(fmt.Errorf("%s has lifecycle.prevent_destroy set, but the plan calls for it to be destroyed", resource))
}

func (p *planner) planInstance(c *change) (ok bool) {
	id, hasImport := p.config.imports[c.address()]
	c.imported = hasImport && c.prior == nil && !p.beforeDestroy
	c.before = p.typeOf(c.instance).schema().null()
	ok = true
	if c.imported {
		c.prior, ok = p.importObject(c.instance, id)
	}
	if ok && c.prior != nil {
		c.before, ok = p.load(c.prior, p.refresh || c.imported)
	}
	if !ok {
		return false
	}
	if c.before.IsNull() {
		c.prior = nil
	}
	c.action = keep
	c.after = c.before
	if !p.refreshOnly {
		_, ok = p.decide(c, slices.Contains(p.replace, c.address()))
	}
	p.set(c.instance, c.after)
	p.record(c)
	return ok && (c.action != replace || p.allowsDestroy(c.Resource))
}

func (p *planner) importObject(to instance, id string) (*object, bool) {
	a := p.servedType(to).importState(id)
	if !p.say(a.diagnostics) {
		return nil, false
	}
	o := &object{instance: to}
	p.store(o, a)
	p.changing.Lock()
	defer p.changing.Unlock()
	p.plan.state.Objects = append(p.plan.state.Objects, o)
	return o, true
}

func (c *command) importOne(config *config, address, id string) {
	p := &planner{walk: c.newWalk(config, &c.printer), plan: &plan{state: c.state}}
	if !p.configure() {
		return
	}
	o, ok := p.importObject(instance{Resource: address}, id)
	if ok {
		_, ok = p.load(o, true)
	}
	if ok {
		c.report(c.state.save(c.Dir))
	}
}

// decide has the provider plan a change, whose prior and before are set, and fills in the rest. An apply does so again.
func (w *walk) decide(c *change, forceReplace bool) (config cty.Value, ok bool) {
	evaluated, ok := w.evaluate(c.block, c.repetition)
	if !ok {
		return cty.NilVal, false
	}
	t := w.typeOf(c.instance)
	prior := t.schema().null()
	private := []byte(nil)
	// A tainted object is planned as if there were none.
	if c.prior != nil && !c.prior.Tainted {
		prior = c.before
		private = c.prior.Private
	}
	config = ignoreChanges(c.block.ignoreChanges, prior, evaluated.value)
	a := t.plan(prior, config, t.schema().propose(prior, config), private)
	if !w.say(a.diagnostics) {
		return config, false
	}
	if err := t.schema().checkPlan(prior, config, a.value); err != nil {
		return config, w.report(fmt.Errorf("Provider produced invalid plan for %s: %w", c.address(), err)) //nolint:staticcheck // These are Terraform's words.
	}
	differs := func(name string) bool { return !isSame(prior.GetAttr(name), a.value.GetAttr(name)) }
	switch {
	case c.prior == nil:
		c.action = create
	case c.prior.Tainted:
		c.action = replace
	case forceReplace || slices.ContainsFunc(a.replacing, differs):
		nothing := t.schema().null()
		c.action = replace
		a = t.plan(nothing, evaluated.value, t.schema().propose(nothing, evaluated.value), a.private)
		// The warnings of this second plan are dropped.
		ok = w.say(errorsAmong(a.diagnostics))
	case isSame(prior, a.value):
		c.action = keep
	default:
		c.action = update
	}
	c.after = a.value
	c.private = a.private
	c.sensitive = evaluated.sensitive
	return config, ok
}

func ignoreChanges(names []string, prior, config cty.Value) cty.Value {
	if prior.IsNull() {
		return config
	}
	values := config.AsValueMap()
	for _, name := range names {
		values[name] = prior.GetAttr(name)
	}
	return cty.ObjectVal(values)
}
