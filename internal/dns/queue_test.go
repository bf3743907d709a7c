package dns

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// newQueue refuses a batch that has a negative write, and notes the size of each.
func newQueue(sizes *[]int) *Queue[int] {
	return &Queue[int]{
		Gathers: true, Fit: func([]int) int { return 64 }, IsAboutContent: func(error) bool { return true },
		Send: func(_ context.Context, batch []int) error {
			*sizes = append(*sizes, len(batch))
			if slices.Min(batch) < 0 {
				return ErrRejected
			}
			return nil
		},
	}
}

func TestWritesThatTrickleInShareABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		q := newQueue(&sizes)
		for _, gap := range []time.Duration{0, 150 * time.Millisecond, time.Second} {
			for range 4 {
				go func() { _ = q.Do(t.Context(), 0) }()
				time.Sleep(gap)
			}
			time.Sleep(time.Minute)
		}
		synctest.Wait()
		if want := []int{4, 4, 1, 1, 1, 1}; !slices.Equal(sizes, want) {
			t.Fatalf("batches of %v, want %v", sizes, want)
		}
	})
}

func TestOneBadWriteCostsFewRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		var writers sync.WaitGroup
		q := newQueue(&sizes)
		for write := -1; write < 127; write++ {
			writers.Go(func() {
				if err := q.Do(t.Context(), write); (err != nil) != (write < 0) {
					t.Errorf("write %d: %v", write, err)
				}
			})
		}
		writers.Wait()
		time.Sleep(time.Minute)
		if len(sizes) != 2+2*6 || slices.Max(sizes) != 64 {
			t.Fatalf("batches of %v", sizes)
		}
	})
}
