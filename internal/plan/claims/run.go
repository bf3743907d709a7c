package claims

import (
	"crypto/rand"
	"sync"
	"time"
)

// Run is what one process of the provider has seen. Terraform starts one for a plan and another for its apply, and
// nothing passes between the two but the plan and the state.
type Run struct {
	mu sync.Mutex
	// claimantPrefix tells the claimants of this process from those that an earlier one left in private state.
	claimantPrefix string
	claims         map[string][]claim
	// givers and receivers are by the names of the things that they delete and want.
	givers    map[string][]*Giver
	receivers map[string][]*Receiver
	// failedCreates are those that were refreshed.
	failedCreates []FailedCreate
	// inState has the ids of all holders that Terraform has shown to this process.
	inState    map[string]bool
	applying   map[string]map[string]bool
	handedOver []Unfinished

	// createdAt has the places in which a create was planned, and clusterChecks what waits for one.
	createdAt     map[string]bool
	clusterChecks map[string]func() error

	hasRefreshed bool
	// applyStarted is closed by the first call that applies anything.
	applyStarted chan struct{}
	startApply   func()
	awaitApply   func()
}

// applyFollowsWithin is far more than Terraform takes between planning a change again and applying it.
const applyFollowsWithin = 2 * time.Second

// NewRun returns a run that has seen nothing.
func NewRun() *Run {
	r := &Run{
		claimantPrefix: rand.Text()[:8], claims: map[string][]claim{}, givers: map[string][]*Giver{}, receivers: map[string][]*Receiver{},
		inState: map[string]bool{}, applying: map[string]map[string]bool{}, applyStarted: make(chan struct{}),
		createdAt: map[string]bool{}, clusterChecks: map[string]func() error{},
	}
	r.startApply = sync.OnceFunc(func() { close(r.applyStarted) })
	r.awaitApply = sync.OnceFunc(func() {
		select {
		case <-r.applyStarted:
		case <-time.After(applyFollowsWithin):
		}
	})
	return r
}

// NoteRefresh records that a resource was refreshed, which only a plan does.
func (r *Run) NoteRefresh() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hasRefreshed = true
}

// NoteApply records that a change is being applied.
func (r *Run) NoteApply() { r.startApply() }

// HasRefreshed tells whether any resource was refreshed. It is false in an apply, and in a plan with -refresh=false.
func (r *Run) HasRefreshed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.hasRefreshed
}

// ServesPlan tells a plan from an apply, in which Terraform plans each change again by the very same call. Ask it once
// another resource's change has been planned: an apply goes on to make that change at once.
func (r *Run) ServesPlan() bool {
	if r.HasRefreshed() {
		return true
	}
	r.awaitApply()
	select {
	case <-r.applyStarted:
		return false
	default:
		return true
	}
}

// NoteInState records that a holder is in the state that this run works on.
func (r *Run) NoteInState(holder string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inState[holder] = true
}
