package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hashicorp/go-multierror"
	"github.com/hashicorp/terraform-plugin-log/tflog"
	helmkube "helm.sh/helm/v3/pkg/kube"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"

	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// client is how Helm reaches the cluster during one session. Unlike Helm's own, it shares the connection and
// discovery, stops when its context does, explains time-outs, and asks the guard before it overwrites or deletes.
type client struct {
	// Interface is Helm's client. It has no connection, and serves only calls that use those of the objects.
	helmkube.Interface
	ctx       context.Context
	cluster   *kube.Cluster
	namespace string
	guard     Guard
	// failedInstall is the manifest of an install that is being continued.
	failedInstall string

	// secrets has what must stay out of messages: the values' secrets, and the content of every Secret that was rendered.
	secrets redact.Secrets
	// keptHooks were not deleted before their next run, and so are not created either.
	keptHooks []kube.Ref
	// uninstallErr keeps the error of an uninstall's deletion, which Helm replaces with a fixed text.
	uninstallErr error
}

// Helm asks at run time whether a client has these, and silently does without them or panics.
var (
	_ helmkube.Interface                    = (*client)(nil)
	_ helmkube.InterfaceExt                 = (*client)(nil)
	_ helmkube.InterfaceThreeWayMerge       = (*client)(nil)
	_ helmkube.InterfaceDeletionPropagation = (*client)(nil)
	_ helmkube.InterfaceThreeWayMerge       = (*helmkube.Client)(nil)
)

// log passes Helm's log on. Its errors and warnings may quote any value, and reach the user as diagnostics.
func (c *client) log(format string, args ...any) {
	args = slices.Clone(args)
	for i, arg := range args {
		if _, isError := arg.(error); isError || strings.HasPrefix(format, "warning") {
			args[i] = errors.New("(see the diagnostic)")
		}
	}
	tflog.Debug(c.ctx, "helm: "+c.secrets.Hide(strings.TrimSpace(fmt.Sprintf(format, args...))))
}

// IsReachable implements Helm's interface. It makes no request, since every operation starts by reading the release's
// records.
func (c *client) IsReachable() error { return c.ctx.Err() }

// Build parses a manifest. Helm passes validate = false for manifests of earlier revisions; objects in those whose
// kind is no longer served are left out, or the release could never be upgraded or removed.
func (c *client) Build(reader io.Reader, validate bool) (helmkube.ResourceList, error) {
	text, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	objects, err := kube.Decode(string(text))
	if err != nil {
		return nil, err
	}
	c.secrets = append(c.secrets, kube.SecretsIn(objects)...)
	if err := kube.CheckTypes(objects); validate && err != nil {
		return nil, err
	}
	if err := c.cluster.Place(c.ctx, c.namespace, objects...); err != nil {
		return nil, err
	}
	var list helmkube.ResourceList
	for _, object := range objects {
		kube.FoldStringData(object)
		mapping, err := c.cluster.Mapping(c.ctx, object.GroupVersionKind())
		switch {
		case kube.IsUnserved(err) && !validate:
			continue
		case kube.IsUnserved(err):
			return nil, fmt.Errorf("%s: %w", kube.RefOf(object), c.cluster.ExplainUnserved(c.ctx, kube.RefOf(object), err))
		case err != nil:
			return nil, err
		}
		restClient, err := c.restClient(mapping.GroupVersionKind.GroupVersion())
		if err != nil {
			return nil, err
		}
		list.Append(&resource.Info{Client: restClient, Mapping: mapping, Namespace: object.GetNamespace(), Name: object.GetName(), Object: object})
	}
	return list, nil
}

func (c *client) restClient(groupVersion schema.GroupVersion) (*rest.RESTClient, error) {
	config := c.cluster.Config(c.ctx)
	config.ContentConfig = resource.UnstructuredPlusDefaultContentConfig()
	config.GroupVersion = &groupVersion
	config.APIPath = "/apis"
	if groupVersion.Group == "" {
		config.APIPath = "/api"
	}
	return rest.RESTClientFor(config)
}

func refOf(info *resource.Info) kube.Ref {
	kind := info.Mapping.GroupVersionKind
	return kube.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: info.Namespace, Name: info.Name}
}

func refsOf(list helmkube.ResourceList) []kube.Ref {
	refs := make([]kube.Ref, len(list))
	for i, info := range list {
		refs[i] = refOf(info)
	}
	return refs
}

// objectsOf returns the list's own objects, which Build has made, and no copies.
func objectsOf(list helmkube.ResourceList) []*kube.Object {
	all := make([]*kube.Object, len(list))
	for i, info := range list {
		all[i] = info.Object.(*kube.Object)
	}
	return all
}

// Create creates objects for Helm, which calls it for an install and for each hook.
func (c *client) Create(list helmkube.ResourceList) (*helmkube.Result, error) {
	if len(list) > 0 && installers.IsHook(objectsOf(list)[0]) {
		return &helmkube.Result{}, c.createHooks(list)
	}
	return c.create(list)
}

func (c *client) createHooks(list helmkube.ResourceList) error {
	for i, hook := range objectsOf(list) {
		isWritten, err := c.guard.PrepareHook(hook)
		if err == nil && !isWritten && !slices.Contains(c.keptHooks, refOf(list[i])) {
			_, err = c.create(list[i : i+1])
		}
		if err != nil {
			return err
		}
		c.guard.HookCreated(refOf(list[i]))
	}
	return nil
}

// create creates objects, and returns an error whose first line has the cause. That of Helm's client says only "1 error
// occurred".
func (c *client) create(list helmkube.ResourceList) (*helmkube.Result, error) {
	result, err := c.Interface.Create(list)
	if several := new(multierror.Error); errors.As(err, &several) {
		err = errors.Join(several.Errors...)
	}
	return result, err
}

// Update patches the objects of target, and has the guard prune those that only original has.
func (c *client) Update(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	return c.update(original, target, force, c.Interface.Update)
}

// UpdateThreeWayMerge updates objects for Helm, which calls it in an install that takes ownership.
func (c *client) UpdateThreeWayMerge(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	return c.update(original, target, force, c.Interface.(helmkube.InterfaceThreeWayMerge).UpdateThreeWayMerge)
}

type patcher func(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error)

func (c *client) update(original, target helmkube.ResourceList, force bool, patch patcher) (*helmkube.Result, error) {
	// When an install is continued, Helm compares the new manifest with itself and so removes no field.
	before, err := c.Build(strings.NewReader(c.failedInstall), false)
	if err != nil {
		return &helmkube.Result{}, err
	}
	original = slices.Concat(before, original)
	left, err := c.guard.Clear(objectsOf(target))
	if err != nil {
		return &helmkube.Result{}, err
	}
	writable := target.Filter(func(info *resource.Info) bool { return !slices.Contains(left, refOf(info)) })
	// Helm deletes what only its first list has.
	result, err := patch(original.Intersect(writable), writable, force)
	if err != nil {
		return result, err
	}
	return result, c.guard.Prune(refsOf(original), refsOf(target))
}

// Delete deletes objects for Helm, which calls it for hooks and under cleanup_on_fail.
func (c *client) Delete(list helmkube.ResourceList) (*helmkube.Result, []error) {
	left, err := c.guard.DeleteHooks(refsOf(list))
	c.keptHooks = append(c.keptHooks, left...)
	if err != nil {
		return nil, []error{err}
	}
	return &helmkube.Result{Deleted: list}, nil
}

// DeleteWithPropagationPolicy deletes the objects of a release for Helm, which calls it in an uninstall.
func (c *client) DeleteWithPropagationPolicy(list helmkube.ResourceList, _ metav1.DeletionPropagation) (*helmkube.Result, []error) {
	// Helm has sorted the list for deletion, and the guard starts at the end.
	refs := refsOf(list)
	slices.Reverse(refs)
	c.uninstallErr = c.guard.Uninstall(refs)
	if c.uninstallErr != nil {
		return nil, []error{c.uninstallErr}
	}
	return &helmkube.Result{Deleted: list}, nil
}
