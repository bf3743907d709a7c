package route53

import (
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

// queue hands out a zone's writes one batch at a time, as Route 53 demands.
type queue struct {
	mu      sync.Mutex
	waiting []*write
	running bool
	// largest is the largest batch so far, which tells how many writes Terraform runs at once.
	largest int
}

// add queues w and tells whether the caller must start draining.
func (q *queue) add(w *write) (idle bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	idle, q.running, q.waiting = !q.running, true, append(q.waiting, w)
	return idle
}

// next waits for more writes while they can be expected, and returns a batch. When that is empty, the queue is idle.
func (q *queue) next() []*write {
	for seen, lastCame := 0, time.Now(); ; {
		time.Sleep(gatherTime)
		q.mu.Lock()
		waiting, expected := len(q.waiting), q.largest
		q.mu.Unlock()
		if waiting > seen {
			seen, lastCame = waiting, time.Now()
		}
		if waiting == 0 || waiting >= expected || time.Since(lastCame) >= patience {
			return q.take()
		}
	}
}

// take returns as many writes as fit one batch.
func (q *queue) take() (batch []*write) {
	q.mu.Lock()
	defer q.mu.Unlock()
	values, chars := 0, 0
	for _, w := range q.waiting {
		if values, chars = values+w.values, chars+w.chars; len(batch) > 0 && (values > maxBatchValues || chars > maxBatchChars) {
			break
		}
		batch = append(batch, w)
	}
	q.waiting, q.running, q.largest = q.waiting[len(batch):], len(batch) > 0, max(q.largest, len(batch))
	return batch
}
