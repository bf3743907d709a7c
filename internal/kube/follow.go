package kube

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// Follower reads one object again and again, and learns how it ended even if it was deleted between two reads, as a
// Job with ttlSecondsAfterFinished is.
type Follower struct {
	Cluster *Cluster
	Ref     Ref
	// Since is a resourceVersion at which the object existed, or "" if none is known.
	Since string
}

// replaySeconds bounds the wait for a deletion that the server has already told of.
const replaySeconds = "10"

// Read returns the object, or its last state if it has vanished. That is nil if it was never seen, or cannot be learned.
func (f *Follower) Read(ctx context.Context) (object *Object, vanished bool, err error) {
	mapping, err := f.Cluster.anyMapping(ctx, f.Ref.GroupVersionKind())
	if err != nil {
		return nil, false, err
	}
	byName := func() *rest.Request {
		return locate(f.Cluster.client.Get(), mapping, Ref{Namespace: f.Ref.Namespace}).Param("fieldSelector", "metadata.name="+f.Ref.Name)
	}
	// A list has a current version, where that of an object may be older than the server's memory of changes.
	body, err := send(ctx, byName())
	if apierrors.IsForbidden(err) {
		object, err = f.Cluster.Get(ctx, f.Ref)
		return object, object == nil, err
	} else if err != nil {
		return nil, false, fmt.Errorf("reading %s: %w", f.Ref, err)
	}
	var list unstructured.UnstructuredList
	if err := list.UnmarshalJSON(body); err != nil {
		return nil, false, err
	}
	if len(list.Items) > 0 {
		f.Since = list.GetResourceVersion()
		return &list.Items[0], false, nil
	}
	if f.Since == "" {
		return nil, true, nil
	}
	object, err = lastState(ctx, byName().Param("watch", "true").Param("resourceVersion", f.Since).Param("timeoutSeconds", replaySeconds))
	return object, true, err
}

func lastState(ctx context.Context, request *rest.Request) (*Object, error) {
	stream, err := request.Stream(ctx)
	if apierrors.IsForbidden(err) || apierrors.IsResourceExpired(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer stream.Close()
	for decoder := json.NewDecoder(stream); ; {
		var event struct {
			Type   watch.EventType
			Object *Object
		}
		if decoder.Decode(&event) != nil || event.Type == watch.Error {
			return nil, ctx.Err()
		}
		if event.Type == watch.Deleted {
			return event.Object, nil
		}
	}
}
