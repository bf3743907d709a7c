package cleanup

import (
	"context"
	"errors"
	"slices"
	"testing"
)

// rebuiltCloud gets a new cluster of the same name after its first deletion.
type rebuiltCloud struct {
	things  []Thing
	deleted int
}

func (c *rebuiltCloud) Presence(context.Context, string) (Presence, error) {
	if c.deleted > 0 {
		return Exists, nil
	}
	return Gone, nil
}

func (c *rebuiltCloud) List(_ context.Context, _ Scope, kind Kind) ([]Thing, error) {
	return slices.DeleteFunc(slices.Clone(c.things), func(t Thing) bool { return t.Kind != kind }), nil
}

func (c *rebuiltCloud) Delete(context.Context, Thing) error {
	c.deleted++
	return nil
}

func TestSweepStopsWhenTheNameIsTakenAgain(t *testing.T) {
	cloud := &rebuiltCloud{things: litterOf("demo", "eu-west-1")}
	outcome, err := Sweep(t.Context(), cloud, Job{Scope: scopeOf("demo")})
	if !errors.Is(err, ErrClusterExists) || cloud.deleted != 1 || len(outcome.Deleted) != 1 {
		t.Fatal(outcome, err)
	}
}
