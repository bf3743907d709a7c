package kube

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Concurrency bounds the requests that one resource has under way.
const Concurrency = 16

// Each returns the answer for each item, in their order. The first error ends the others.
func Each[Item, Answer any](ctx context.Context, items []Item, ask func(context.Context, Item) (Answer, error)) ([]Answer, error) {
	answers := make([]Answer, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Concurrency)
	for i, item := range items {
		group.Go(func() (err error) {
			answers[i], err = ask(ctx, item)
			return err
		})
	}
	return answers, group.Wait()
}
