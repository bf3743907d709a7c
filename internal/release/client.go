package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-multierror"
	helmkube "helm.sh/helm/v3/pkg/kube"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// client is how Helm reaches the cluster during one operation. Unlike Helm's own, it shares the connection and
// discovery, stops when its context does, explains time-outs, and deletes only what the release owns.
type client struct {
	// Interface is Helm's client. It has no connection, and serves only calls that use those of the objects.
	helmkube.Interface
	ctx     context.Context
	cluster *kube.Cluster
	id      ID
	timeout time.Duration
	// abandoned is the manifest of a failed install that is being continued.
	abandoned string

	// secrets collects the content of every Secret that was rendered.
	secrets input.Secrets
	// handled is what an uninstall has dealt with.
	handled []kube.Ref
	// removeErr keeps the error of an uninstall's deletion, which Helm replaces with a fixed text.
	removeErr error
}

func discardLog(string, ...any) {}

func newClient(ctx context.Context, cluster *kube.Cluster, id ID, timeout time.Duration) *client {
	return &client{Interface: &helmkube.Client{Log: discardLog}, ctx: ctx, cluster: cluster, id: id, timeout: timeout}
}

// IsReachable needs no request: every operation starts by reading the release's records.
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
	if err := c.cluster.Place(c.ctx, c.id.Namespace, objects...); err != nil {
		return nil, err
	}
	var list helmkube.ResourceList
	for _, object := range objects {
		mapping, err := c.cluster.Mapping(c.ctx, object.GroupVersionKind())
		switch {
		case kube.IsUnserved(err) && !validate:
			continue
		case kube.IsUnserved(err):
			return nil, fmt.Errorf("%s: %w; install its CRD first", kube.RefOf(object), err)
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
	if config.APIPath = "/apis"; groupVersion.Group == "" {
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

// Create puts the cause on the first line, where Helm's client has "1 error occurred".
func (c *client) Create(list helmkube.ResourceList) (*helmkube.Result, error) {
	result, err := c.Interface.Create(list)
	if several := new(multierror.Error); errors.As(err, &several) {
		err = errors.Join(several.Errors...)
	}
	return result, err
}

// Update patches the objects of target, and deletes those that only original has if they are still the release's.
func (c *client) Update(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	// When an install is continued, Helm compares the new manifest with itself and so removes no field.
	before, err := c.Build(strings.NewReader(c.abandoned), false)
	if err != nil {
		return &helmkube.Result{}, err
	}
	original = slices.Concat(before, original)
	result, err := c.Interface.Update(original.Intersect(target), target, force)
	if err != nil {
		return result, err
	}
	return result, c.prune(kube.Without(refsOf(original), refsOf(target)))
}

// UpdateThreeWayMerge is called by installs that take ownership.
func (c *client) UpdateThreeWayMerge(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	return c.Interface.(helmkube.InterfaceThreeWayMerge).UpdateThreeWayMerge(original, target, force)
}

func (c *client) prune(refs []kube.Ref) error {
	_, err := c.cluster.Remove(c.ctx, refs, kube.Removal{Owns: c.id.mayDelete, NoWait: true})
	return err
}

// DeleteWithPropagationPolicy is called by uninstalls; hooks and clean-ups call Delete.
func (c *client) DeleteWithPropagationPolicy(list helmkube.ResourceList, _ metav1.DeletionPropagation) (*helmkube.Result, []error) {
	// Helm has sorted the list for deletion, and Remove starts at the end.
	refs := refsOf(list)
	slices.Reverse(refs)
	if _, c.removeErr = c.cluster.Remove(c.ctx, refs, kube.Removal{Owns: c.id.mayDelete, Timeout: c.timeout}); c.removeErr != nil {
		return nil, []error{c.removeErr}
	}
	c.handled = refs
	return &helmkube.Result{Deleted: list}, nil
}
