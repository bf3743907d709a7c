package chart

import (
	"context"
	"encoding/json"
	"errors"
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

// TrialCommand is the argument with which the provider's program must call ServeTrials and then exit.
const TrialCommand = "try-chart"

// ServeTrials is the child's side of each Trial. It returns, with a render perhaps still running, when the parent is gone.
func ServeTrials(in io.Reader, out io.Writer) {
	// Garbage is collected in time not to count.
	debug.SetMemoryLimit(maxRenderMemory / 4 * 3)
	parent := &parent{encoder: json.NewEncoder(out), answers: make(chan lookupAnswer)}
	for decoder := json.NewDecoder(in); ; {
		var order trialOrder
		switch {
		case decoder.Decode(&order) != nil:
			return
		case order.Render == nil:
			parent.answers <- order.Answer
		default:
			go func() { parent.send(renderWithinMemory(*order.Render, parent)) }()
		}
	}
}

func renderWithinMemory(request trialRequest, lookups engine.ClientProvider) trialMessage {
	outcome := make(chan trialMessage, 1)
	go func() { outcome <- renderTrial(request, lookups) }()
	used := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for metrics.Read(used); used[0].Value.Uint64()+used[1].Value.Uint64() <= maxRenderMemory; metrics.Read(used) {
		select {
		case message := <-outcome:
			return message
		case <-time.After(5 * time.Millisecond):
		}
	}
	return trialMessage{Exceeded: fmt.Sprintf("needs more memory than the limit of %d MiB", maxRenderMemory>>20)}
}

func renderTrial(request trialRequest, lookups engine.ClientProvider) trialMessage {
	output, err := renderFiles(request, lookups)
	size := 0
	for _, text := range output {
		size += len(text)
	}
	switch {
	case err != nil:
		return trialMessage{Failure: err.Error()}
	case size > maxRenderOutput:
		return trialMessage{Exceeded: fmt.Sprintf("gives more than the limit of %d MiB", maxRenderOutput>>20)}
	case !request.WantsOutput:
		return trialMessage{}
	}
	return trialMessage{Output: output}
}

func renderFiles(request trialRequest, lookups engine.ClientProvider) (map[string]string, error) {
	var values input.Values
	if err := utiljson.Unmarshal(request.Values, &values); err != nil {
		return nil, err
	}
	content, err := (&Chart{files: request.Files}).enabled(values)
	if err != nil {
		return nil, err
	}
	top, err := chartutil.ToRenderValuesWithSchemaValidation(content, values, request.Release, request.Capabilities, true)
	if err != nil {
		return nil, err
	}
	return engine.RenderWithClientProvider(content, top, lookups)
}

// parent answers the `lookup` of templates, so that the child needs no credentials.
type parent struct {
	mu      sync.Mutex
	encoder *json.Encoder
	answers chan lookupAnswer
}

// send writes a message to the parent process. It reports no error, since a parent that is gone has closed our input
// too.
func (p *parent) send(message trialMessage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.encoder.Encode(message)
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
	c.parent.send(trialMessage{Lookup: &c.ref})
	answer := <-c.parent.answers
	if answer.Failure != "" {
		return nil, errors.New(answer.Failure)
	}
	list := new(unstructured.UnstructuredList)
	for _, object := range answer.Objects {
		list.Items = append(list.Items, *object)
	}
	return list, nil
}
