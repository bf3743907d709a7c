package addon

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

const (
	requestedAt = "reconcile.fluxcd.io/requestedAt"
	resetAt     = "reconcile.fluxcd.io/resetAt"
)

// Status is what the controller says about an add-on.
type Status struct {
	Ready, Stalled bool
	// Undecided means that Flux is reconciling, as it does at every interval, and has withdrawn its last verdict.
	Undecided         bool
	Message, Revision string
}

// Observe reads the status of the add-on whose objects are refs.
func Observe(ctx context.Context, cluster objects.Cluster, refs []kube.Ref) (Status, error) {
	if sets := slices.DeleteFunc(slices.Clone(refs), func(ref kube.Ref) bool { return ref.Kind != resourceSetKind }); len(sets) > 0 {
		return observeSets(ctx, cluster, sets)
	}
	at := slices.IndexFunc(refs, isWorkload)
	if at < 0 {
		return Status{}, nil
	}
	workload, err := cluster.Get(ctx, refs[at])
	if workload == nil {
		return Status{Message: refs[at].String() + " does not exist"}, err
	}
	var sources []*kube.Object
	for _, ref := range sourcesOf(workload) {
		source, err := cluster.Get(ctx, ref)
		if err != nil && !apierrors.IsForbidden(err) {
			return statusOf(workload), err
		}
		if source != nil {
			sources = append(sources, source)
		}
	}
	status := judge(workload, sources)
	status.Message = withoutValues(workload, status.Message)
	return status, nil
}

// withoutValues hides the workload's values and variables in a message of Flux, which repeats what Helm and the server say.
func withoutValues(workload *kube.Object, message string) string {
	spec, _ := workload.Object["spec"].(kube.Fields)
	given := kube.NewObject(kube.RefOf(workload), kube.Fields{"values": spec["values"], "postBuild": spec["postBuild"]})
	return kube.WithoutValuesOf(given, message)
}

func observeSets(ctx context.Context, cluster objects.Cluster, sets []kube.Ref) (status Status, err error) {
	for _, ref := range sets {
		live, err := cluster.Get(ctx, ref)
		if live == nil {
			return Status{Message: ref.String() + " does not exist"}, err
		}
		applied := kube.ConditionOf(live, "ResourcesApplied")
		status = (Status{Ready: applied.Holds(), Message: applied.Message})
		if !status.Ready {
			break
		}
	}
	return status, nil
}

// sourcesOf names the objects through which content reaches a workload, each before the one that it feeds.
func sourcesOf(workload *kube.Object) (refs []kube.Ref) {
	for _, path := range [][]string{{"spec", "sourceRef"}, {"spec", "chartRef"}, {"spec", "chart", "spec", "sourceRef"}} {
		field := func(name string) string { return kube.Text(workload, append(path, name)...) }
		if field("name") != "" {
			refs = append(refs, kube.Ref{APIVersion: sourceAPI, Kind: field("kind"), Namespace: cmp.Or(field("namespace"), workload.GetNamespace()), Name: field("name")})
		}
	}
	if namespace, name, ok := strings.Cut(kube.Text(workload, "status", "helmChart"), "/"); ok && kube.Text(workload, "spec", "chartRef", "name") == "" {
		refs = append(refs, kube.Ref{APIVersion: sourceAPI, Kind: "HelmChart", Namespace: namespace, Name: name})
	}
	return refs
}

// judge is ready only if what was asked for runs. A source that fails keeps its old artifact, and Flux goes on
// reporting the workload ready on that.
func judge(workload *kube.Object, sources []*kube.Object) Status {
	status := statusOf(workload)
	fetched := ""
	for _, source := range sources {
		// A HelmRepository of type oci has no status, and a workload is never ready on a source that has none yet.
		if kube.ConditionOf(source, "Ready").Type == "" {
			continue
		}
		own := statusOf(source)
		builtFrom := kube.Text(source, "status", "observedSourceArtifactRevision")
		if !own.Ready {
			return Status{Stalled: own.Stalled, Undecided: own.Undecided, Revision: status.Revision, Message: fmt.Sprintf("%s: %s", kube.RefOf(source), own.Message)}
		}
		if fetched != "" && builtFrom != "" && builtFrom != fetched {
			return Status{Revision: status.Revision, Message: kube.RefOf(source).String() + " has not seen the repository's new index yet"}
		}
		fetched = kube.Text(source, "status", "artifact", "revision")
		if source.GetKind() != "HelmRepository" && isBehind(workload, fetched, status) {
			return Status{Revision: status.Revision, Message: fmt.Sprintf("Flux has fetched %s, and has not applied it yet", fetched)}
		}
	}
	return status
}

// isBehind tells whether a workload's verdict is about another revision than the one that was fetched.
func isBehind(workload *kube.Object, fetched string, status Status) bool {
	judged := status.Revision
	digest := kube.Text(latestRelease(workload), "ociDigest")
	if status.Stalled {
		judged = kube.Text(workload, "status", "lastAttemptedRevision")
		digest = kube.Text(workload, "status", "lastAttemptedRevisionDigest")
	}
	hasVerdict := status.Ready || status.Stalled
	switch {
	case fetched == "" || judged == "" || !hasVerdict:
		return false
	case workload.GetKind() == "HelmRelease" && strings.Contains(fetched, "sha256:"):
		return digest != "" && !strings.HasSuffix(fetched, digest)
	}
	return judged != fetched
}

func latestRelease(workload *kube.Object) *kube.Object {
	return append(kube.Items(workload, "status", "history"), new(kube.Object))[0]
}

// revisionOf returns the revision that a workload runs, without the digest that Flux appends to the version of a chart
// from an OCIRepository.
func revisionOf(workload *kube.Object) string {
	release := latestRelease(workload)
	version := kube.Text(release, "chartVersion")
	if plain, suffix, ok := strings.Cut(version, "+"); ok && strings.HasPrefix(kube.Text(release, "ociDigest"), "sha256:"+suffix) {
		return plain
	}
	return cmp.Or(version, kube.Text(workload, "status", "lastAppliedRevision"))
}

func statusOf(live *kube.Object) Status {
	ready := kube.ConditionOf(live, "Ready")
	stalled := kube.ConditionOf(live, "Stalled")
	status := Status{Message: ready.Message, Revision: revisionOf(live)}
	switch {
	case isCurrent(live, stalled) && stalled.Holds():
		status.Stalled = true
		status.Message = stalled.Message
		if ready.Message != "" && ready.Message != stalled.Message {
			status.Message += "; " + ready.Message
		}
	case isCurrent(live, ready):
		status.Ready = ready.Holds()
		status.Undecided = ready.Status == "Unknown"
	case ready.Holds() || ready.Type == "":
		status.Message = fmt.Sprintf("Flux has not reconciled generation %d yet; check that its controllers run", live.GetGeneration())
	}
	// After a rollback, Ready tells only of that.
	if released := kube.ConditionOf(live, "Released"); released.Status == "False" && isCurrent(live, released) && !strings.Contains(status.Message, released.Message) {
		status.Message += "; " + released.Message
	}
	return status
}

// isCurrent tells whether a condition is about the object as it is now, and follows the last request to reconcile.
func isCurrent(live *kube.Object, condition kube.Condition) bool {
	fields, _ := live.Object["status"].(kube.Fields)
	observed, _ := fields["observedGeneration"].(int64)
	handled := kube.Text(live, "status", "lastHandledReconcileAt")
	requested := kube.Text(live, "metadata", "annotations", requestedAt)
	isOfThisGeneration := cmp.Or(condition.ObservedGeneration, observed) == live.GetGeneration()
	isRequestHandled := handled == "" || requested == "" || handled == requested
	return condition.Type != "" && isOfThisGeneration && isRequestHandled
}
