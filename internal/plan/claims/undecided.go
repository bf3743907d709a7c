package claims

import (
	"slices"
	"sync"
)

// A resource whose name is unknown at plan is planned as a replacement. Its destroy deletes nothing, and waits here for
// the create, which keeps the object if the name turns out the same.
//
// Terraform does not tell a create which destroy it follows. So an object goes only once every create that could be its
// successor has started and none has wanted it. The plan counts those creates, and hands the count to the destroy.

// AnyPart stands for a part of a Name that is not known yet.
const AnyPart = "*"

// Name is the parts of a resource's name, such as its kind, its namespace and the name proper.
type Name []string

// covers tells whether the other name surely fits this one.
func (n Name) covers(other Name) bool {
	return slices.EqualFunc(n, other, func(own, theirs string) bool { return own == AnyPart || own == theirs })
}

// mayCover tells whether the other name may turn out to fit this one.
func (n Name) mayCover(other Name) bool {
	return slices.EqualFunc(n, other, func(own, theirs string) bool { return own == AnyPart || theirs == AnyPart || own == theirs })
}

// Undecided is what the plan tells the destroy of a replacement whose name is not known yet. Its JSON is in the plan's
// private state.
type Undecided struct {
	Name Name `json:"name"`
	// Creates counts those that fit Name and were planned up to this one.
	Creates int `json:"creates"`
}

// Replacements tracks the creates of one resource type, and its instances of type T that wait for theirs.
type Replacements[T any] struct {
	mu      sync.Mutex
	planned []Name
	guarded []guarded
	started []Name
	// expected has the word of every destroy so far, and waiting the instances that are still undecided.
	expected []Undecided
	waiting  []deferredDeletion[T]
}

// guarded is an instance whose deletion by mistake would lose data.
type guarded struct {
	name  Name
	title string
}

type deferredDeletion[T any] struct {
	name     Name
	instance T
}

// Guard registers an instance that has data. PlanCreate then reports each later create that could be mistaken for its
// successor.
func (r *Replacements[T]) Guard(name Name, title string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.guarded = append(r.guarded, guarded{name, title})
}

// PlanCreate records the plan of a create. endangered is the title of a guarded instance that has not counted it, or "".
func (r *Replacements[T]) PlanCreate(name Name, isUndecided bool) (word Undecided, endangered string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.planned = append(r.planned, name)
	for _, other := range r.guarded {
		// Its own destroy comes before it, and brings the higher count.
		raisesCount := isUndecided && slices.Equal(other.name, name)
		if other.name.mayCover(name) && !raisesCount {
			endangered = other.title
		}
	}
	if !isUndecided {
		return Undecided{}, endangered
	}
	return Undecided{Name: name, Creates: countCovered(name, r.planned)}, endangered
}

func countCovered(name Name, all []Name) (count int) {
	for _, other := range all {
		if name.covers(other) {
			count++
		}
	}
	return count
}

// Wait puts off an instance's destroy until all creates that could be its successor have started.
func (r *Replacements[T]) Wait(word Undecided, instance T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expected = append(r.expected, word)
	r.waiting = append(r.waiting, deferredDeletion[T]{word.Name, instance})
}

// StartCreate records that a create starts. It returns the waiting instance that the create wants, if there is one, and
// those that no create is left to want.
func (r *Replacements[T]) StartCreate(name Name, wants func(T) bool) (wanted, unwanted []T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started = append(r.started, name)
	var still []deferredDeletion[T]
	for _, one := range r.waiting {
		switch {
		case len(wanted) == 0 && wants(one.instance):
			wanted = append(wanted, one.instance)
		case r.haveAllStarted(one.name):
			unwanted = append(unwanted, one.instance)
		default:
			still = append(still, one)
		}
	}
	r.waiting = still
	return wanted, unwanted
}

func (r *Replacements[T]) haveAllStarted(name Name) bool {
	started := countCovered(name, r.started)
	return !slices.ContainsFunc(r.expected, func(word Undecided) bool { return slices.Equal(word.Name, name) && word.Creates > started })
}
