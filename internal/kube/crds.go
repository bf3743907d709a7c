package kube

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ApplyCRDs creates or updates CRDs that belong to no set and are never deleted, and waits until they are served.
func (c *Cluster) ApplyCRDs(ctx context.Context, crds []*Object, update bool, timeout time.Duration) error {
	var written []Ref
	for _, crd := range crds {
		if err := c.Place(ctx, "default", crd); err != nil {
			return err
		}
		ref := RefOf(crd)
		var err error
		if update {
			_, err = c.write(ctx, stated(crd), Writer{Managers: []string{FieldManager}}, false)
		}
		// Creating accepts unknown fields, as Helm does.
		if !update || err != nil {
			if _, createErr := c.Create(ctx, ref, crd); !update || createErr == nil {
				err = createErr
			}
		}
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("applying %s: %w", ref, err)
		}
		written = append(written, ref)
	}
	return c.WaitFor(ctx, written, timeout, c.isServed)
}

// isServed tells whether a CRD is established and shows in discovery, which follows a moment later.
func (c *Cluster) isServed(ctx context.Context, ref Ref) (bool, error) {
	crd, err := c.Get(ctx, ref)
	if crd == nil || !ref.IsCRD() {
		return crd != nil, err
	}
	for _, version := range Items(crd, "spec", "versions") {
		if version.Object["served"] == true {
			kind := Ref{APIVersion: Text(crd, "spec", "group") + "/" + Text(version, "name"), Kind: Text(crd, "spec", "names", "kind")}
			if _, err := c.Mapping(ctx, kind.GroupVersionKind()); IsUnserved(err) {
				return false, nil
			} else if err != nil {
				return false, err
			}
		}
	}
	return ConditionOf(crd, "Established").Holds(), nil
}
