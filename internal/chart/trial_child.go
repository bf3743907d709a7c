package chart

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// TrialCommand is the argument with which the provider's program must call ServeTrial and then exit.
const TrialCommand = "try-chart"

// ServeTrial is the child's side of a Trial. It returns, with the render perhaps still running, when the parent has
// the outcome or is gone.
func ServeTrial(in io.Reader, out io.Writer) error {
	decoder := json.NewDecoder(in)
	var request trialRequest
	if err := decoder.Decode(&request); err != nil {
		return err
	}
	parent := &parent{encoder: json.NewEncoder(out), answers: make(chan lookupAnswer)}
	outcome := make(chan string)
	go func() { outcome <- renderTrial(request, parent) }()
	go func() { outcome <- watchMemory() }()
	go func() {
		for answer := (lookupAnswer{}); decoder.Decode(&answer) == nil; answer = (lookupAnswer{}) {
			parent.answers <- answer
		}
		outcome <- ""
	}()
	return parent.send(trialMessage{Exceeded: <-outcome})
}

func renderTrial(request trialRequest, lookups engine.ClientProvider) (exceeded string) {
	var values input.Values
	if utiljson.Unmarshal(request.Values, &values) != nil {
		return ""
	}
	content, err := (&Chart{files: request.Files}).enabled(values)
	if err != nil {
		return ""
	}
	top, err := chartutil.ToRenderValuesWithSchemaValidation(content, values, request.Release, request.Capabilities, true)
	if err != nil {
		return ""
	}
	rendered, _ := engine.RenderWithClientProvider(content, top, lookups)
	size := 0
	for _, text := range rendered {
		size += len(text)
	}
	if size > maxRenderOutput {
		return fmt.Sprintf("gives more than the limit of %d MiB", maxRenderOutput>>20)
	}
	return ""
}

func watchMemory() (exceeded string) {
	// Garbage is collected in time not to count.
	debug.SetMemoryLimit(maxRenderMemory / 4 * 3)
	used := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for metrics.Read(used); used[0].Value.Uint64()+used[1].Value.Uint64() <= maxRenderMemory; metrics.Read(used) {
		time.Sleep(5 * time.Millisecond)
	}
	return fmt.Sprintf("needs more memory than the limit of %d MiB", maxRenderMemory>>20)
}

// parent answers the `lookup` of templates, so that the child needs no credentials.
type parent struct {
	mu      sync.Mutex
	encoder *json.Encoder
	answers chan lookupAnswer
}

func (p *parent) send(message trialMessage) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.encoder.Encode(message)
}

func (p *parent) GetClientFor(apiVersion, kind string) (client dynamic.NamespaceableResourceInterface, namespaced bool, err error) {
	return lookupClient{parent: p, ref: kube.Ref{APIVersion: apiVersion, Kind: kind}}, true, nil
}

// lookupClient has the three methods that `lookup` calls.
type lookupClient struct {
	dynamic.NamespaceableResourceInterface
	parent *parent
	ref    kube.Ref
}

func (c lookupClient) Namespace(name string) dynamic.ResourceInterface {
	c.ref.Namespace = name
	return c
}

func (c lookupClient) Get(ctx context.Context, name string, _ metav1.GetOptions, _ ...string) (*kube.Object, error) {
	c.ref.Name = name
	list, err := c.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	if len(list.Items) == 0 {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, name)
	}
	return &list.Items[0], nil
}

func (c lookupClient) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	if err := c.parent.send(trialMessage{Lookup: &c.ref}); err != nil {
		return nil, err
	}
	list := new(unstructured.UnstructuredList)
	for _, object := range (<-c.parent.answers).Objects {
		list.Items = append(list.Items, *object)
	}
	return list, nil
}
