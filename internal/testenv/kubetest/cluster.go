// Package kubetest serves unit tests: it reads objects from YAML, and keeps them in memory.
package kubetest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Cluster has the API server's rules that holding depends on: preconditions, annotations that go with their
// manager's next apply and that have a limit, objects that need their Namespace and go with it. It implements
// objects.Cluster. Whatever depends on more of the server is tested in package acceptance.
type Cluster struct {
	mu      sync.Mutex
	Objects map[kube.Ref]*kube.Object
	// applied has the annotations that each manager last applied to an object.
	applied map[string]map[string]string
	// Version counts the writes.
	Version int
	// BeforeWrite may fail a write, or make another before it. AfterWrite may lose its reply.
	BeforeWrite, AfterWrite func() error
}

// NewCluster returns a cluster that has some objects.
func NewCluster(existing ...*kube.Object) *Cluster {
	cluster := &Cluster{Objects: map[kube.Ref]*kube.Object{}, applied: map[string]map[string]string{}, Version: 1}
	for _, object := range existing {
		cluster.Objects[kube.RefOf(object)] = object
	}
	return cluster
}

func (c *Cluster) Get(_ context.Context, ref kube.Ref) (*kube.Object, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Objects[ref].DeepCopy(), nil
}

func (*Cluster) Place(context.Context, string, ...*kube.Object) error { return nil }

func (c *Cluster) List(ctx context.Context, kind kube.Ref, options metav1.ListOptions) ([]kube.Object, error) {
	return c.ListMetadata(ctx, kind, options)
}

func (*Cluster) Serves(context.Context, kube.Ref) (bool, error) { return true, nil }

func (*Cluster) AwaitKinds(context.Context, []kube.Ref, time.Duration) error { return nil }

func (*Cluster) ExplainUnserved(_ context.Context, _ kube.Ref, cause error) error { return cause }

var errConflict = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the object has been modified"))

func (c *Cluster) write(ref kube.Ref, version string, change func(live *kube.Object) (*kube.Object, error)) (*kube.Object, error) {
	if c.BeforeWrite != nil {
		if err := c.BeforeWrite(); err != nil {
			return nil, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	live := c.Objects[ref].DeepCopy()
	if live != nil && live.GetResourceVersion() != version {
		return nil, errConflict
	}
	changed, err := change(live)
	if err != nil {
		return nil, err
	}
	if changed != nil {
		if len(fmt.Sprint(changed.GetAnnotations())) > 256<<10 {
			return nil, apierrors.NewBadRequest("metadata.annotations: too long")
		}
		c.Version++
		changed.SetResourceVersion(fmt.Sprint(c.Version))
		c.Objects[ref] = changed
	}
	if c.AfterWrite != nil {
		err = c.AfterWrite()
	}
	return changed.DeepCopy(), err
}

func (c *Cluster) Write(_ context.Context, object *kube.Object, options kube.WriteOptions) (*kube.Object, error) {
	if options.DryRun {
		return nil, apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no dry runs"))
	}
	ref := kube.RefOf(object)
	return c.write(ref, object.GetResourceVersion(), func(live *kube.Object) (*kube.Object, error) {
		switch {
		case ref.Namespace != "" && ref.Namespace != "default" && c.Objects[kube.NamespaceRef(ref.Namespace)] == nil:
			return nil, apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, ref.Namespace)
		case live == nil && object.GetUID() != "":
			return nil, errConflict
		case live == nil:
			live = kube.NewObject(ref, nil)
			live.SetUID(types.UID(fmt.Sprint("uid-", c.Version)))
		}
		key := string(live.GetUID()) + options.Manager
		merged := object.DeepCopy()
		kept := live.GetAnnotations()
		maps.DeleteFunc(kept, func(name, _ string) bool { _, wasApplied := c.applied[key][name]; return wasApplied })
		c.applied[key] = object.GetAnnotations()
		merged.SetAnnotations(kept)
		kube.Annotate(merged, object.GetAnnotations())
		merged.SetUID(live.GetUID())
		return merged, nil
	})
}

func (c *Cluster) PatchIfUnchanged(_ context.Context, seen *kube.Object, patch kube.Fields) (*kube.Object, error) {
	return c.write(kube.RefOf(seen), seen.GetResourceVersion(), func(live *kube.Object) (*kube.Object, error) {
		if live == nil {
			return nil, apierrors.NewNotFound(schema.GroupResource{}, seen.GetName())
		}
		all := map[string]string{}
		maps.Copy(all, live.GetAnnotations())
		for name, value := range patch["metadata"].(kube.Fields)["annotations"].(kube.Fields) {
			delete(all, name)
			if value != nil {
				all[name] = value.(string)
			}
		}
		live.SetAnnotations(all)
		return live, nil
	})
}

func (c *Cluster) Delete(_ context.Context, seen *kube.Object, _ metav1.DeletionPropagation) (gone bool, err error) {
	ref := kube.RefOf(seen)
	_, err = c.write(ref, seen.GetResourceVersion(), func(*kube.Object) (*kube.Object, error) {
		maps.DeleteFunc(c.Objects, func(other kube.Ref, _ *kube.Object) bool {
			return other == ref || ref.IsNamespace() && other.Namespace == ref.Name
		})
		return nil, nil
	})
	return err == nil, err
}

func (c *Cluster) Insert(context.Context, *kube.Object, kube.WriteOptions) (*kube.Object, error) {
	return nil, errors.ErrUnsupported
}

func (c *Cluster) Find(context.Context, []kube.Ref, kube.Search, bool) map[kube.Ref][]*kube.Object {
	return nil
}

func (*Cluster) NamespacedKinds(context.Context) ([]kube.Ref, error) {
	return []kube.Ref{{APIVersion: "v1", Kind: "ConfigMap"}}, nil
}

func (c *Cluster) ListMetadata(_ context.Context, kind kube.Ref, _ metav1.ListOptions) (found []kube.Object, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ref, live := range c.Objects {
		if ref.Kind == kind.Kind && ref.Namespace == kind.Namespace {
			found = append(found, *live.DeepCopy())
		}
	}
	return found, nil
}

func (*Cluster) ConvertTypes(context.Context, *kube.Object, bool) error {
	return errors.ErrUnsupported
}
