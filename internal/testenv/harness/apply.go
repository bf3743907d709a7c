package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// applier is the walk of an apply.
type applier struct {
	*walk
	added, changed, destroyed int
}

// operation is a step of an apply. A replacement has two.
type operation struct {
	step
	*change
	destroys bool
}

func (c *command) apply(p *plan) {
	c.state = p.state
	a := &applier{walk: c.newWalk(p.config, &c.printer)}
	if !a.configure() {
		return
	}
	// What the refresh found is saved even if nothing else is.
	c.report(c.state.save(c.Dir))
	slices.SortStableFunc(p.changes, func(x, y *change) int { return strings.Compare(x.address(), y.address()) })
	a.runAll(inOrder(a.operations(p)))
	if c.failed {
		return
	}
	c.state.Outputs = nil
	if !p.isDestroy {
		c.state.Outputs, _ = a.outputs()
	}
	c.report(c.state.save(c.Dir))
	c.print("Apply complete! Resources: %d imported, %d added, %d changed, %d destroyed.\n", p.imports(), a.added, a.changed, a.destroyed)
	for _, name := range slices.Sorted(maps.Keys(c.state.Outputs)) {
		if !c.state.Outputs[name].Sensitive {
			c.print("%s = %s\n", name, c.state.Outputs[name].Value)
		}
	}
}

func (a *applier) operations(p *plan) (all []*operation) {
	for _, c := range p.changes {
		add := func(destroys bool, run func(*change) bool) {
			all = append(all, &operation{step: step{run: func() bool { return run(c) }}, change: c, destroys: destroys})
		}
		switch c.action {
		case keep:
			a.set(c.instance, c.after)
			if c.prior != nil {
				c.prior.follow(c)
			}
		case readLater:
			add(false, a.readNow)
		case create, update:
			add(false, a.write)
		case replace:
			add(true, a.remove)
			add(false, a.write)
		case destroy:
			add(true, a.remove)
		}
	}
	return all
}

// follow records what the configuration says of an object beside its attributes.
func (o *object) follow(c *change) {
	o.Dependencies = c.block.dependencies
	o.CreateBeforeDestroy = c.block.createBeforeDestroy
	o.Sensitive = c.sensitive
}

func (o *operation) needs(other *operation) bool {
	if o.destroys {
		return slices.Contains(o.prior.Dependencies, other.Resource)
	}
	return slices.Contains(o.block.dependencies, other.Resource)
}

func (c *change) createsFirst() bool {
	if c.block != nil {
		return c.block.createBeforeDestroy
	}
	return c.prior.CreateBeforeDestroy || c.prior.Deposed
}

// comesAfter gives Terraform's order. Writes follow their dependencies and destroys precede theirs. A destroy comes
// before the writes that it is related to, or under create_before_destroy after them.
func (o *operation) comesAfter(other *operation) bool {
	related := o.instance == other.instance || o.needs(other) || other.needs(o)
	switch {
	case o.destroys && other.destroys:
		return other.needs(o) && !o.needs(other)
	case o.destroys:
		return related && o.createsFirst()
	case other.destroys:
		return related && !other.createsFirst()
	}
	return o.needs(other)
}

func inOrder(operations []*operation) (steps []*step) {
	for _, o := range operations {
		for _, other := range operations {
			if o != other && o.comesAfter(other) {
				o.needed = append(o.needed, &other.step)
			}
		}
		steps = append(steps, &o.step)
	}
	return steps
}

func (a *applier) readNow(c *change) bool {
	config, ok := a.evaluate(c.block, nil)
	return ok && a.readSource(c.block, config.value)
}

// edit changes the state and saves it, unless the command has been killed.
func (a *applier) edit(change func()) bool {
	a.changing.Lock()
	defer a.changing.Unlock()
	if a.ctx.Err() != nil {
		return false
	}
	change()
	return a.report(a.state.save(a.Dir))
}

// write creates or updates an object. It plans the change again first, now that all values are known.
func (a *applier) write(planned *change) (ok bool) {
	c := *planned
	t := a.typeOf(c.instance)
	if planned.action == replace {
		c.prior = nil
		c.before = t.schema().null()
	}
	config, ok := a.decide(&c, false)
	if !ok {
		return false
	}
	err := checkKept("", planned.after, c.after)
	if c.action == replace {
		err = errors.New("it has become a replacement")
	}
	if err != nil {
		return a.report(fmt.Errorf("Provider produced inconsistent final plan for %s: %w", c.address(), err)) //nolint:staticcheck // These are Terraform's words.
	}
	if c.action == keep {
		a.set(c.instance, c.after)
		return true
	}
	applied := t.apply(c.before, config, c.after, c.private)
	ok = a.say(applied.diagnostics) && a.checkResult(&c, applied)
	a.set(c.instance, applied.value)
	saved := a.edit(func() { a.keepWritten(planned, &c, applied, ok) })
	return ok && saved
}

func (a *applier) checkResult(c *change, applied answer) bool {
	err := checkKept("", c.after, applied.value)
	if !applied.value.IsWhollyKnown() {
		err = errors.New("a value is still unknown")
	}
	if err != nil {
		return a.report(fmt.Errorf("Provider produced inconsistent result after apply of %s: %w", c.address(), err)) //nolint:staticcheck // These are Terraform's words.
	}
	return true
}

func (a *applier) keepWritten(planned, c *change, applied answer, ok bool) {
	if applied.value.IsNull() {
		return
	}
	if planned.action == replace {
		planned.prior.Deposed = true
	}
	o := c.prior
	if o == nil {
		o = &object{instance: c.instance, Tainted: !ok}
		a.state.Objects = append(a.state.Objects, o)
		a.added++
	} else {
		a.changed++
	}
	o.follow(c)
	a.store(o, applied)
}

// remove destroys an object. That of a replacement gets the private state that was planned for its successor.
func (a *applier) remove(c *change) (ok bool) {
	t := a.typeOf(c.instance)
	nothing := t.schema().null()
	private := c.private
	if c.prior.Deposed {
		// The destroy of a deposed object is planned only now.
		planned := t.plan(c.before, nothing, nothing, c.prior.Private)
		if !a.say(planned.diagnostics) {
			return false
		}
		private = planned.private
	}
	applied := t.apply(c.before, nothing, nothing, private)
	ok = a.say(applied.diagnostics)
	saved := a.edit(func() {
		switch {
		case ok:
			a.state.remove(c.prior)
			a.destroyed++
		case !applied.value.IsNull():
			a.store(c.prior, applied)
		}
	})
	return ok && saved
}
