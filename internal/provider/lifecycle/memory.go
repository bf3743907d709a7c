package lifecycle

import (
	"sync"

	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// memory is what one run knows of the instances of one resource type. It links the calls that Terraform makes for the two
// halves of a replacement, and lasts no longer than the process.
type memory[M, R any] struct {
	replacements claims.Replacements[*Instance[M, R]]

	mu sync.Mutex
	// predecessors has, by their claimants, the instances that Terraform may go on to plan a successor for.
	predecessors map[string]predecessor[M, R]
	// withJobs has, by their holders' ids, the creates that have succeeded and hold a Job. Each converges once more.
	withJobs map[string]func(shared.Decoder)

	reporting sync.Mutex
	// unplanned has, by their holders' ids, the instances that were refreshed and not planned so far.
	unplanned map[string]*unplanned[M, R]
	// created has the names of all that the planned creates want.
	created map[string]bool
}

type predecessor[M, R any] struct {
	*Instance[M, R]
	// isShown means that its own plan has shown the replacement. That of -replace cannot know of it.
	isShown bool
	// isUndecided means that it is replaced only because its name is not known yet.
	isUndecided bool
}

func (r *Resource[M, R]) memory() *memory[M, R] {
	known, exists := r.services.Memories.Load(r.typeName)
	if !exists {
		known, _ = r.services.Memories.LoadOrStore(r.typeName, &memory[M, R]{
			predecessors: map[string]predecessor[M, R]{}, withJobs: map[string]func(shared.Decoder){},
			unplanned: map[string]*unplanned[M, R]{}, created: map[string]bool{},
		})
	}
	return known.(*memory[M, R])
}

func (m *memory[M, R]) keepPredecessor(claimant string, one predecessor[M, R]) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.predecessors[claimant] = one
}

func (m *memory[M, R]) predecessorOf(claimant string) predecessor[M, R] {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.predecessors[claimant]
}

func (m *memory[M, R]) keepCreateWithJobs(holder string, converge func(shared.Decoder)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.withJobs[holder] = converge
}

// createWithJobs returns the function that applies a holder's create once more, or nil unless that create has succeeded
// and holds a Job.
func (m *memory[M, R]) createWithJobs(holder string) func(shared.Decoder) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.withJobs[holder]
}
