package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	// FieldManager is the provider's name in managedFields.
	FieldManager = "terraform-provider-capt"
	// OwnerAnnotation says which resource wrote an object.
	OwnerAnnotation = "capt.terraform/owner"
	// unclaimed marks objects of a create that failed. Any resource may take them.
	unclaimed = "unclaimed"
)

// Set is the objects that one Terraform resource keeps in a cluster by server-side apply.
type Set struct {
	Cluster *Cluster
	// Owner is the value of OwnerAnnotation.
	Owner string
	// TakeOwnership adopts objects that exist and are not Owner's.
	TakeOwnership bool
	// Imported counts objects without any mark as the set's: the user has named them, and no apply has marked them yet.
	Imported bool
	// SkipUnserved leaves out objects of kinds that the cluster does not serve yet.
	SkipUnserved bool
	// Foreground makes a deletion wait for the objects' dependents.
	Foreground bool
	Drift      DriftPolicy
	Timeout    time.Duration
}

// Owns tells whether a live object carries the set's mark.
func (s Set) Owns(live *Object) bool {
	return ownerOf(live) == s.Owner || s.Imported && ownerOf(live) == ""
}

func ownerOf(live *Object) string { return Text(live, "metadata", "annotations", OwnerAnnotation) }

func (s Set) writer() Writer {
	return Writer{Managers: []string{FieldManager}, Ceded: func(live *Object) bool {
		return !slices.Contains([]string{"", unclaimed, s.Owner}, ownerOf(live))
	}}
}

// prepare returns marked copies of the objects that can be applied, in the order to apply them.
func (s Set) prepare(ctx context.Context, objects []*Object) ([]*Object, error) {
	var foundations, rest []*Object
	for _, object := range objects {
		object = object.DeepCopy()
		Annotate(object, map[string]string{OwnerAnnotation: s.Owner})
		if s.SkipUnserved && !definesKind(objects, object) {
			if _, err := s.Cluster.Mapping(ctx, object.GroupVersionKind()); IsUnserved(err) {
				continue
			}
		}
		if err := s.Cluster.Place(ctx, "default", object); err != nil {
			return nil, err
		}
		if RefOf(object).isFoundation() {
			foundations = append(foundations, object)
		} else {
			rest = append(rest, object)
		}
	}
	return append(foundations, rest...), nil
}

func definesKind(objects []*Object, object *Object) bool {
	return slices.ContainsFunc(objects, func(crd *Object) bool {
		return RefOf(crd).IsCRD() && Text(crd, "spec", "names", "kind") == object.GetKind() &&
			Text(crd, "spec", "group") == object.GroupVersionKind().Group
	})
}

// Apply writes objects, CRDs and namespaces first, and then deletes what only inventory still names.
// It returns the new inventory, which after a failure holds both the old objects and those written.
func (s Set) Apply(ctx context.Context, objects []*Object, inventory []Ref) ([]Ref, error) {
	objects, err := s.prepare(ctx, objects)
	if err != nil {
		return inventory, err
	}
	// Ownership is checked for all before any is written, so that a refusal changes nothing.
	lives := make([]*Object, len(objects))
	for i, object := range objects {
		if lives[i], err = s.claim(ctx, object, inventory); err != nil {
			return inventory, err
		}
	}
	var written []Ref
	for i, object := range objects {
		if err := s.applyOne(ctx, object, lives[i], objects); err != nil {
			return Union(inventory, written), SecretsIn(objects).HideIn(err)
		}
		written = append(written, RefOf(object))
	}
	if _, err := s.Remove(ctx, Without(inventory, written)); err != nil {
		return Union(inventory, written), err
	}
	return Union(written), nil
}

// claim returns the live object, if there is one and the set may write it.
func (s Set) claim(ctx context.Context, object *Object, inventory []Ref) (*Object, error) {
	ref := RefOf(object)
	live, err := s.Cluster.Get(ctx, ref)
	if live == nil || s.TakeOwnership {
		return live, err
	}
	switch owner := ownerOf(live); {
	case s.Owns(live), owner == unclaimed, owner == "" && len(Without([]Ref{ref}, inventory)) == 0:
		return live, nil
	case owner != "":
		return nil, fmt.Errorf("%s already belongs to another resource (%s); remove it there, or set take_ownership = true", ref, owner)
	}
	return nil, fmt.Errorf("%s already exists and was not made by this resource; set take_ownership = true to adopt it", ref)
}

func (s Set) applyOne(ctx context.Context, object, live *Object, all []*Object) error {
	if live != nil && live.GetDeletionTimestamp() != nil {
		if err := s.Cluster.waitGone(ctx, []*Object{live}, s.Timeout); err != nil {
			return err
		}
		live = nil
	}
	err := Poll(ctx, s.Timeout, func(ctx context.Context) (string, error) {
		if err := s.Cluster.Place(ctx, "default", object); err != nil {
			return "", err
		}
		_, err := s.Cluster.write(ctx, s.Drift.target(object, live), s.writer(), false)
		switch {
		case (IsUnserved(err) || apierrors.IsNotFound(err)) && definesKind(all, object) && !lacksNamespace(err):
			return "its CRD is not served yet", nil
		case IsUnserved(err):
			return "", fmt.Errorf("%w; install its CRD first, or correct apiVersion and kind", err)
		case err != nil:
			// The server answers a misspelt field with a 500, which waiting does not mend.
			return "", Final(err)
		}
		return "", nil
	})
	if err != nil {
		return fmt.Errorf("applying %s: %w", RefOf(object), err)
	}
	return nil
}

func lacksNamespace(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && status.Status().Details != nil && status.Status().Details.Kind == "namespaces"
}

// Check returns how the cluster has drifted from objects, and what an earlier apply left unfinished.
func (s Set) Check(ctx context.Context, objects []*Object, inventory []Ref) (drifted, unfinished []string, err error) {
	if objects, err = s.prepare(ctx, objects); err != nil {
		return nil, nil, err
	}
	drifts, err := s.Cluster.FindDrift(ctx, objects, s.writer(), s.Drift)
	if err != nil {
		return nil, nil, err
	}
	wanted := RefsOf(objects)
	if s.SkipUnserved {
		for _, ref := range Without(wanted, inventory) {
			unfinished = append(unfinished, ref.String()+" can now be created")
			drifts = slices.DeleteFunc(drifts, func(d Drift) bool { return d.Ref == ref })
		}
	}
	for _, ref := range Without(inventory, wanted) {
		if live, err := s.Cluster.Get(ctx, ref); err != nil {
			return nil, nil, err
		} else if live != nil && s.Owns(live) {
			unfinished = append(unfinished, ref.String()+" is no longer wanted")
		}
	}
	return Describe(drifts), unfinished, nil
}

// Remove deletes the objects of inventory that still carry the set's mark.
func (s Set) Remove(ctx context.Context, inventory []Ref) ([]Ref, error) {
	return s.Cluster.Remove(ctx, inventory, Removal{Owns: s.Owns, Timeout: s.Timeout, Foreground: s.Foreground})
}

// unclaimTimeout keeps Ctrl-C prompt.
const unclaimTimeout = 5 * time.Second

// Unclaim frees the objects of a failed create for the next attempt, which may have another owner mark.
func (s Set) Unclaim(ctx context.Context, inventory []Ref) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unclaimTimeout)
	defer cancel()
	for _, ref := range inventory {
		err = cmp.Or(err, s.Cluster.Merge(ctx, ref, Fields{"metadata": Fields{"annotations": Fields{OwnerAnnotation: unclaimed}}}))
	}
	return err
}
