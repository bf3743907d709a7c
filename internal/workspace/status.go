// Package workspace reads provider-terraform's Workspaces, and moves them from tf.crossplane.io to tf.upbound.io.
package workspace

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Query selects a Workspace: a cluster-scoped one, or with a namespace a namespaced one.
type Query struct {
	Namespace, Name string
	// Engine is "terraform", "opentofu", or "" for either.
	Engine         string
	Wait, Optional bool
	Timeout        time.Duration
}

// Status is a Workspace's state.
type Status struct {
	Found, Ready, Synced     bool
	State, Message, Checksum string
	Outputs                  kube.Fields
	ConnectionDetails        map[string]string
}

// The prefixes of each engine's API groups.
var engines = map[string][]string{"": {"tf", "opentofu"}, "terraform": {"tf"}, "opentofu": {"opentofu"}}

// refs names the Workspaces that the query may mean, the preferred one first.
func (q Query) refs() (refs []kube.Ref) {
	suffix := ".upbound.io/v1beta1"
	if q.Namespace != "" {
		suffix = ".m" + suffix
	}
	for _, prefix := range engines[q.Engine] {
		refs = append(refs, kube.Ref{APIVersion: prefix + suffix, Kind: "Workspace", Namespace: q.Namespace, Name: q.Name})
	}
	return refs
}

func (q Query) ref() kube.Ref { return q.refs()[0] }

func (q Query) find(ctx context.Context, cluster *kube.Cluster) (live *kube.Object, err error) {
	for i, ref := range q.refs() {
		live, err = cluster.Get(ctx, ref)
		// Whoever may read only the first group does not mean the second.
		if i > 0 && apierrors.IsForbidden(err) {
			return nil, nil
		}
		if live != nil || err != nil {
			break
		}
	}
	return live, err
}

// Read returns the Workspace's status. Ready stays true after a later failure, so a wait needs Synced too.
func Read(ctx context.Context, cluster *kube.Cluster, q Query) (status Status, err error) {
	var live *kube.Object
	err = kube.Poll(ctx, q.Timeout, func(ctx context.Context) (string, error) {
		live, err = q.find(ctx, cluster)
		if err != nil && !q.Wait {
			return "", kube.Final(err)
		}
		status = statusOf(live)
		switch {
		case err != nil, live == nil && q.Optional:
			return "", err
		case live == nil && q.Wait:
			return q.ref().String() + " does not exist", nil
		case live == nil:
			return "", fmt.Errorf("%s (%s) does not exist; check the name, or set optional = true", q.ref(), q.ref().APIVersion)
		case q.Wait && (!status.Ready || !status.Synced):
			return fmt.Sprintf("%s has Ready=%t and Synced=%t: %s", q.ref(), status.Ready, status.Synced, cmp.Or(status.Message, status.State)), nil
		}
		return "", nil
	})
	if err != nil || live == nil {
		return status, err
	}
	if name := kube.Text(live, "spec", "writeConnectionSecretToRef", "name"); name != "" {
		namespace := cmp.Or(q.Namespace, kube.Text(live, "spec", "writeConnectionSecretToRef", "namespace"))
		status.ConnectionDetails, err = cluster.Data(ctx, kube.SecretRef(namespace, name))
	}
	return status, err
}

func statusOf(live *kube.Object) Status {
	if live == nil {
		return Status{}
	}
	ready := kube.ConditionOf(live, "Ready")
	synced := kube.ConditionOf(live, "Synced")
	outputs, _, _ := unstructured.NestedMap(live.Object, "status", "atProvider", "outputs")
	return Status{
		Found: true, Ready: ready.Holds(), State: ready.Reason,
		Synced:   synced.Holds() && cmp.Or(synced.ObservedGeneration, live.GetGeneration()) == live.GetGeneration(),
		Message:  decodeMessage(cmp.Or(synced.Message, ready.Message)),
		Checksum: kube.Text(live, "status", "atProvider", "checksum"), Outputs: outputs,
	}
}

var packedError = regexp.MustCompile(`echo "([A-Za-z0-9+/=]+)" \| base64 -d \| gunzip`)

const maxMessageBytes = 1 << 20

// decodeMessage unpacks the Terraform output that provider-terraform puts in a condition as gzip in base64.
func decodeMessage(message string) string {
	match := packedError.FindStringSubmatch(message)
	if match == nil {
		return message
	}
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(match[1])))
	if err != nil {
		return message
	}
	// A condition that was cut short still gives its start.
	text, _ := io.ReadAll(io.LimitReader(reader, maxMessageBytes))
	return cmp.Or(strings.TrimSpace(strings.ToValidUTF8(string(text), "")), message)
}
