// Package memo shares the result of slow work between the resources of one Terraform run.
package memo

import (
	"context"
	"sync"
)

// Map computes each key's value once. Failures are not kept, so the next caller tries again.
// The zero value is ready to use.
type Map[K comparable, V any] struct {
	locks  Locks[K]
	values sync.Map
}

// Get returns the value of key, calling compute if no earlier call succeeded.
func (m *Map[K, V]) Get(ctx context.Context, key K, compute func() (V, error)) (V, error) {
	unlock, err := m.locks.Lock(ctx, key)
	if err != nil {
		var none V
		return none, err
	}
	defer unlock()
	if value, ok := m.values.Load(key); ok {
		return value.(V), nil
	}
	value, err := compute()
	if err == nil {
		m.values.Store(key, value)
	}
	return value, err
}

// Clear forgets every value.
func (m *Map[K, V]) Clear() { m.values.Clear() }

// Locks holds one lock per key. Waiting for a lock ends with the context.
type Locks[K comparable] struct{ slots sync.Map }

// Lock takes the lock of key.
func (l *Locks[K]) Lock(ctx context.Context, key K) (unlock func(), err error) {
	stored, _ := l.slots.LoadOrStore(key, make(chan struct{}, 1))
	slot := stored.(chan struct{})
	select {
	case slot <- struct{}{}:
		return func() { <-slot }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
