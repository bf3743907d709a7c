package cleanup

import (
	"context"
	"errors"
	"slices"
	"testing"
)

// rebuiltCloud gets a new cluster of the same name after its first deletion.
type rebuiltCloud struct {
	resources []Resource
	deleted   int
}

func (c *rebuiltCloud) Presence(context.Context, string) (Presence, error) {
	if c.deleted > 0 {
		return Exists, nil
	}
	return Gone, nil
}

func (c *rebuiltCloud) List(_ context.Context, _ Scope, kind Kind) ([]Resource, error) {
	return slices.DeleteFunc(slices.Clone(c.resources), func(t Resource) bool { return t.Kind != kind }), nil
}

func (c *rebuiltCloud) Delete(context.Context, Resource) error {
	c.deleted++
	return nil
}

func TestSweepStopsWhenTheNameIsTakenAgain(t *testing.T) {
	cloud := &rebuiltCloud{resources: litterOf("demo", "eu-west-1")}
	outcome, err := Sweep(t.Context(), cloud, Job{Scope: scopeOf("demo")})
	if !errors.Is(err, ErrClusterExists) || cloud.deleted != 1 || len(outcome.Deleted) != 1 {
		t.Fatal(outcome, err)
	}
}
