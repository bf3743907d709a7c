package kube

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// Cluster is a connection to one API server.
type Cluster struct {
	endpoint *rest.Config
	// contextName is that of the kubeconfig's context, if there is one.
	contextName string
	transport   http.RoundTripper
	client      *rest.RESTClient
	discovery   discoveryCache
	listCache   listCache
	schemas     memo.Map[schema.GroupVersionKind, Schema]
	// hasWritten is the pool's, since two connections may lead to one cluster.
	hasWritten *atomic.Bool
}

func newCluster(ctx context.Context, hasWritten *atomic.Bool, login func(context.Context) (login, error)) (*Cluster, error) {
	transport := &renewingTransport{login: login}
	first, err := transport.session(ctx, nil)
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{endpoint: first.config, contextName: first.context, transport: writeWatcher{redactingTransport{leaderChangeTransport{transport}}, hasWritten}, hasWritten: hasWritten}
	cluster.client, err = rest.UnversionedRESTClientFor(dynamic.ConfigFor(cluster.Config(context.WithoutCancel(ctx))))
	return cluster, err
}

// Config returns a client configuration on the shared connection. Its requests end when ctx does.
func (c *Cluster) Config(ctx context.Context) *rest.Config {
	return &rest.Config{
		Host: c.endpoint.Host, Transport: boundTransport{ctx: ctx, next: c.transport}, UserAgent: FieldManager,
		QPS:            -1, // The server's priority and fairness does the limiting.
		WarningHandler: rest.NoWarnings{},
	}
}

// Host returns the server's URL.
func (c *Cluster) Host() string { return c.endpoint.Host }

// Endpoint returns the server's URL and its CA as PEM, which is empty if the system's roots are used.
func (c *Cluster) Endpoint() (host string, ca []byte, err error) {
	ca = c.endpoint.CAData
	if len(ca) == 0 && c.endpoint.CAFile != "" {
		ca, err = os.ReadFile(c.endpoint.CAFile)
	}
	return c.endpoint.Host, ca, err
}

// locate points request at the object, or at its collection if ref has no name.
func locate(request *rest.Request, mapping *meta.RESTMapping, ref Ref) *rest.Request {
	resource := mapping.Resource
	if resource.Group == "" {
		request = request.AbsPath("/api", resource.Version)
	} else {
		request = request.AbsPath("/apis", resource.Group, resource.Version)
	}
	request = request.NamespaceIfScoped(ref.Namespace, isNamespaced(mapping) && ref.Namespace != "").Resource(resource.Resource)
	if ref.Name != "" {
		request = request.Name(ref.Name)
	}
	return request
}

func isNamespaced(mapping *meta.RESTMapping) bool {
	return mapping.Scope.Name() == meta.RESTScopeNameNamespace
}

func send(ctx context.Context, request *rest.Request) ([]byte, error) {
	result := request.Do(ctx)
	// Error, unlike Raw, has the server's own message.
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}

func sendForObject(ctx context.Context, request *rest.Request) (*Object, error) {
	body, err := send(ctx, request)
	if err != nil {
		return nil, err
	}
	object := new(Object)
	return object, object.UnmarshalJSON(body)
}

// Get returns the object, or nil if the cluster says that it or its kind does not exist.
func (c *Cluster) Get(ctx context.Context, ref Ref) (*Object, error) {
	mapping, err := c.anyMapping(ctx, ref.GroupVersionKind())
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	object, err := sendForObject(ctx, locate(c.client.Get(), mapping, ref))
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return object, nil
}

// List returns the objects of a kind that match the selectors of options: in ref's namespace, or without one in all.
func (c *Cluster) List(ctx context.Context, ref Ref, options metav1.ListOptions) ([]Object, error) {
	return c.list(ctx, ref, options, false)
}

// ListMetadata is List for the objects' metadata alone.
func (c *Cluster) ListMetadata(ctx context.Context, ref Ref, options metav1.ListOptions) ([]Object, error) {
	return c.list(ctx, ref, options, true)
}

func (c *Cluster) list(ctx context.Context, ref Ref, options metav1.ListOptions, onlyMetadata bool) (all []Object, err error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return c.listPage(ctx, ref, options, onlyMetadata)
	})
	err = pages.EachListItem(ctx, options, func(item runtime.Object) error {
		all = append(all, *item.(*Object))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func (c *Cluster) listPage(ctx context.Context, ref Ref, options metav1.ListOptions, onlyMetadata bool) (*unstructured.UnstructuredList, error) {
	mapping, err := c.anyMapping(ctx, ref.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	request := locate(c.client.Get(), mapping, ref).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
	if onlyMetadata {
		request = request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
	}
	body, err := send(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("listing %s in %s: %w", mapping.Resource.Resource, cmp.Or(ref.Namespace, "the cluster"), err)
	}
	// The list's own decoder would go through the text several times.
	list := new(unstructured.UnstructuredList)
	err = utiljson.Unmarshal(body, &list.Object)
	for _, item := range Items(&Object{Object: list.Object}, "items") {
		item.SetGroupVersionKind(mapping.GroupVersionKind)
		list.Items = append(list.Items, *item)
	}
	return list, err
}

// Data returns the decoded data of a Secret or ConfigMap, or nil if it does not exist.
func (c *Cluster) Data(ctx context.Context, ref Ref) (map[string]string, error) {
	object, err := c.Get(ctx, ref)
	if object == nil {
		return nil, err
	}
	return DataOf(object), nil
}

// DataOf returns the data of a Secret, decoded and with its stringData, or of a ConfigMap.
func DataOf(object *Object) map[string]string {
	data := map[string]string{}
	for _, field := range []string{"data", "stringData"} {
		entries, _ := object.Object[field].(Fields)
		for key, value := range entries {
			text, _ := value.(string)
			if field == "data" && IsSecret(object) {
				if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
					text = string(decoded)
				}
			}
			data[key] = text
		}
	}
	return data
}

// EnsureNamespace creates the namespace unless it exists. One that is being deleted is waited for first.
func (c *Cluster) EnsureNamespace(ctx context.Context, name string, timeout time.Duration) error {
	ref := NamespaceRef(name)
	return Poll(ctx, timeout, func(ctx context.Context) (string, error) {
		existing, err := c.Get(ctx, ref)
		switch {
		case existing != nil && existing.GetDeletionTimestamp() != nil:
			return ref.String() + " is still being deleted", nil
		case existing != nil, err != nil && !apierrors.IsForbidden(err):
			return "", err
		}
		// Helm's --create-namespace sets this label too.
		namespace := NewObject(ref, nil)
		namespace.SetLabels(map[string]string{"name": name})
		if _, err := c.Create(ctx, ref, namespace); err != nil && !apierrors.IsAlreadyExists(err) {
			return "", fmt.Errorf("creating %s: %w", ref, err)
		}
		return "", nil
	})
}
