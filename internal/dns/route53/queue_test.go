package route53

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestWritesThatTrickleInShareABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q queue
		var sizes []int
		for _, gap := range []time.Duration{0, 150 * time.Millisecond, time.Second} {
			for range 4 {
				if q.add(&write{}) {
					go func() {
						for batch := q.next(); len(batch) > 0; batch = q.next() {
							sizes = append(sizes, len(batch))
						}
					}()
				}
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
