package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// FieldManager is the provider's name in managedFields.
const FieldManager = "terraform-provider-capt"

// WriteOptions says how Write sends an object.
type WriteOptions struct {
	Manager string
	// Lenient falls back to a patch or a create, which accept the unknown fields and repeated list keys that
	// server-side apply refuses.
	Lenient bool
	// Strict has a patch or a create refuse unknown fields, as server-side apply does.
	Strict bool
	DryRun bool
}

// neverStored is a resourceVersion that no object has: it is that of an empty etcd.
const neverStored = "1"

// OnlyIfUnchanged makes a Write of object fail with a conflict unless the cluster still has live, or for nil, nothing.
func OnlyIfUnchanged(object, live *Object) {
	if live == nil {
		// The server ignores the version when it creates.
		object.SetResourceVersion(neverStored)
		return
	}
	object.SetUID(live.GetUID())
	object.SetResourceVersion(live.GetResourceVersion())
}

// Write makes the live object hold every field of object, whoever set that field last.
func (c *Cluster) Write(ctx context.Context, object *Object, options WriteOptions) (*Object, error) {
	written, err := c.patch(ctx, object, types.ApplyPatchType, options)
	mayBeAboutContent := err != nil && !IsUnreachable(err) && !apierrors.IsConflict(err)
	if !options.Lenient || !mayBeAboutContent {
		return written, err
	}
	if object.GetResourceVersion() == neverStored {
		fresh := object.DeepCopy()
		fresh.SetResourceVersion("")
		return c.Insert(ctx, fresh, options)
	}
	written, err = c.patch(ctx, object, types.StrategicMergePatchType, options)
	if apierrors.IsUnsupportedMediaType(err) {
		return c.patch(ctx, object, types.MergePatchType, options)
	}
	return written, err
}

func (c *Cluster) patch(ctx context.Context, object *Object, patchType types.PatchType, options WriteOptions) (*Object, error) {
	mapping, err := c.Mapping(ctx, object.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	body, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	request := locate(c.client.Patch(patchType), mapping, RefOf(object)).Body(body)
	if patchType == types.ApplyPatchType {
		// The server reads this one sort of patch as YAML.
		request = request.Body(input.EscapeForYAML(body)).Param("force", "true")
	}
	return sendForObject(ctx, options.on(request))
}

func (o WriteOptions) on(request *rest.Request) *rest.Request {
	if o.DryRun {
		request = request.Param("dryRun", "All")
	}
	if o.Strict {
		request = request.Param("fieldValidation", "Strict")
	}
	return request.Param("fieldManager", o.Manager)
}

// Insert creates an object that must not exist yet.
func (c *Cluster) Insert(ctx context.Context, object *Object, options WriteOptions) (*Object, error) {
	return c.post(ctx, Ref{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace()}, object, options)
}

// Patch merges patch into the object that ref names.
func (c *Cluster) Patch(ctx context.Context, ref Ref, patch Fields, options WriteOptions) (*Object, error) {
	return c.patch(ctx, NewObject(ref, patch), types.MergePatchType, options)
}

// PatchIfUnchanged merges patch into an object, and fails with a conflict unless the cluster still has it as live shows it.
func (c *Cluster) PatchIfUnchanged(ctx context.Context, live *Object, patch Fields) (*Object, error) {
	return c.PatchIfUnchangedAs(ctx, live, patch, WriteOptions{Manager: FieldManager})
}

// PatchIfUnchangedAs is PatchIfUnchanged with options.
func (c *Cluster) PatchIfUnchangedAs(ctx context.Context, live *Object, patch Fields, options WriteOptions) (*Object, error) {
	object := NewObject(RefOf(live), patch)
	OnlyIfUnchanged(object, live)
	return c.patch(ctx, object, types.MergePatchType, options)
}

// Create creates object, or posts it to a subresource of the object that ref names.
func (c *Cluster) Create(ctx context.Context, ref Ref, object *Object, subresource ...string) (*Object, error) {
	if len(subresource) == 0 {
		ref.Name = ""
	}
	return c.post(ctx, ref, object, WriteOptions{Manager: FieldManager}, subresource...)
}

func (c *Cluster) post(ctx context.Context, ref Ref, object *Object, options WriteOptions, subresource ...string) (*Object, error) {
	mapping, err := c.Mapping(ctx, ref.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	body, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return sendForObject(ctx, options.on(locate(c.client.Post(), mapping, ref).SubResource(subresource...).Body(body)))
}

// Merge sends a JSON merge patch to the object or to one of its subresources.
func (c *Cluster) Merge(ctx context.Context, ref Ref, patch Fields, subresource ...string) error {
	mapping, err := c.anyMapping(ctx, ref.GroupVersionKind())
	if err != nil {
		return err
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	request := locate(c.client.Patch(types.MergePatchType), mapping, ref).SubResource(subresource...)
	if _, err := send(ctx, request.Param("fieldManager", FieldManager).Body(body)); err != nil {
		return fmt.Errorf("updating %s: %w", ref, err)
	}
	return nil
}

// Delete asks for an object's deletion, and fails with a conflict unless the cluster still has it as live shows it.
// Unless dependents says otherwise, they go after it.
func (c *Cluster) Delete(ctx context.Context, live *Object, dependents metav1.DeletionPropagation) (gone bool, err error) {
	mapping, err := c.anyMapping(ctx, live.GroupVersionKind())
	if err != nil {
		return false, err
	}
	policy := cmp.Or(dependents, metav1.DeletePropagationBackground)
	unchanged := &metav1.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())}
	body, err := json.Marshal(metav1.DeleteOptions{PropagationPolicy: &policy, Preconditions: unchanged})
	if err != nil {
		return false, err
	}
	answer, err := sendForObject(ctx, locate(c.client.Delete(), mapping, RefOf(live)).Body(body))
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	return err == nil && answer.GetKind() == "Status", err
}

// AnnotationPatch returns a merge patch that removes some annotations and sets others.
func AnnotationPatch(remove []string, set map[string]string) Fields {
	annotations := Fields{}
	for _, key := range remove {
		annotations[key] = nil
	}
	for key, value := range set {
		annotations[key] = value
	}
	return Fields{"metadata": Fields{"annotations": annotations}}
}

// maxAttempts bounds the races that one write may lose. Each is lost to somebody else's successful write.
const maxAttempts = 25

// IsContended tells whether a write has lost to somebody else's.
func IsContended(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// IsRefusal tells whether a write has surely not been made.
func IsRefusal(err error) bool {
	var answer apierrors.APIStatus
	return IsUnserved(err) || errors.As(err, &answer) && answer.Status().Code < http.StatusInternalServerError
}

// WhileContended repeats a read and conditional write until no other writer comes between the two.
func WhileContended(attempt func() error) error {
	return retry.OnError(wait.Backoff{Steps: maxAttempts}, IsContended, attempt)
}
