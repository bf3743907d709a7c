package dns

import (
	"context"
	"sync"
	"time"
)

const (
	// gatherTime lets the writes that Terraform starts together share a request.
	gatherTime = 40 * time.Millisecond
	// patience is the longest gap between writes that still share one. Terraform saves its whole state after each
	// resource, so with thousands they come one by one.
	patience = 400 * time.Millisecond
)

// Queue sends a zone's writes in batches, one at a time. Those that come while one is under way share the next.
type Queue[Write any] struct {
	// Send makes one request, which succeeds or fails whole.
	Send func(context.Context, []Write) error
	// Fit returns how many of the writes one request can hold.
	Fit func([]Write) int
	// IsAboutContent tells whether an error may be due to one write of a batch.
	IsAboutContent func(error) bool
	// Gathers waits for more writes while they can be expected, where requests are scarce.
	Gathers bool

	mu      sync.Mutex
	waiting []queued[Write]
	running bool
	// largest is the largest batch so far, which tells how many writes Terraform runs at once.
	largest int
}

type queued[Write any] struct {
	ctx   context.Context
	write Write
	done  chan error
}

// Do returns the outcome of one write, whatever becomes of the others in its batch.
func (q *Queue[Write]) Do(ctx context.Context, write Write) error {
	entry := queued[Write]{ctx, write, make(chan error, 1)}
	q.mu.Lock()
	q.waiting = append(q.waiting, entry)
	if !q.running {
		q.running = true
		go q.drain()
	}
	q.mu.Unlock()
	select {
	case err := <-entry.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *Queue[Write]) drain() {
	for batch := q.next(); len(batch) > 0; batch = q.next() {
		q.send(batch)
	}
}

func writesOf[Write any](batch []queued[Write]) []Write {
	writes := make([]Write, len(batch))
	for i, entry := range batch {
		writes[i] = entry.write
	}
	return writes
}

// send halves a batch that is refused, so that one bad write costs few requests and fails no other.
func (q *Queue[Write]) send(batch []queued[Write]) {
	err := q.Send(batch[0].ctx, writesOf(batch))
	batchFailed := err != nil && len(batch) > 1
	if batchFailed && (q.IsAboutContent(err) || batch[0].ctx.Err() != nil) {
		q.send(batch[:len(batch)/2])
		q.send(batch[len(batch)/2:])
		return
	}
	for _, entry := range batch {
		entry.done <- err
	}
}

// next returns a batch. When that is empty, the queue is idle.
func (q *Queue[Write]) next() []queued[Write] {
	if q.Gathers {
		q.gather()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	count := min(len(q.waiting), max(1, q.Fit(writesOf(q.waiting))))
	batch := q.waiting[:count]
	q.waiting = q.waiting[count:]
	q.running = count > 0
	q.largest = max(q.largest, count)
	return batch
}

func (q *Queue[Write]) gather() {
	for seen, lastCame := 0, time.Now(); ; {
		time.Sleep(gatherTime)
		q.mu.Lock()
		waiting := len(q.waiting)
		expected := q.largest
		q.mu.Unlock()
		if waiting > seen {
			seen = waiting
			lastCame = time.Now()
		}
		if waiting == 0 || waiting >= expected || time.Since(lastCame) >= patience {
			return
		}
	}
}
