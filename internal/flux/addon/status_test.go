package addon

import (
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestJudge(t *testing.T) {
	const (
		ready   = "conditions: [{type: Ready, status: 'True', observedGeneration: 2}], "
		stale   = "conditions: [{type: Ready, status: 'True', observedGeneration: 1}], "
		failing = "conditions: [{type: Ready, status: 'False', observedGeneration: 2}], "
		stalled = "conditions: [{type: Stalled, status: 'True', observedGeneration: 2}], "
		onOne   = "Kustomization " + ready + "lastAppliedRevision: one"
		chart   = "HelmRelease " + ready + "history: [{chartVersion: 1.0.0+abc, ociDigest: 'sha256:abcd'}]"
	)
	for _, c := range []struct {
		ready, stalled bool
		// objects are the workload and its sources, as a kind and a status.
		objects []string
	}{
		{true, false, []string{onOne, "GitRepository " + ready + "artifact: {revision: one}"}},
		{false, false, []string{onOne, "GitRepository " + ready + "artifact: {revision: two}"}},
		{false, false, []string{onOne, "GitRepository " + stale + "artifact: {revision: one}"}},
		{false, false, []string{onOne, "GitRepository " + failing + "artifact: {revision: one}"}},
		{true, false, []string{chart, "OCIRepository " + ready + "artifact: {revision: '1.0.0@sha256:abcd'}"}},
		{false, false, []string{chart, "OCIRepository " + ready + "artifact: {revision: '1.0.0@sha256:other'}"}},
		{false, false, []string{chart, "HelmRepository ", "HelmChart " + failing}},
		{false, false, []string{chart, "HelmRepository " + ready + "artifact: {revision: new}", "HelmChart " + ready + "observedSourceArtifactRevision: old"}},
		{false, true, []string{"HelmRelease " + stalled + "lastAttemptedRevision: 1.0.0", "HelmChart " + ready + "artifact: {revision: 1.0.0}"}},
		{false, false, []string{"HelmRelease " + stalled + "lastAttemptedRevision: 1.0.0", "HelmChart " + ready + "artifact: {revision: 1.0.1}"}},
	} {
		var live []*kube.Object
		for _, text := range c.objects {
			kind, status, _ := strings.Cut(text, " ")
			decoded, err := kube.Decode("{apiVersion: v1, kind: " + kind + ", metadata: {name: a, generation: 2}, status: {" + status + "}}")
			if err != nil {
				t.Fatal(err)
			}
			live = append(live, decoded...)
		}
		if got := judge(live[0], live[1:]); got.Ready != c.ready || got.Stalled != c.stalled {
			t.Errorf("%q: got %+v", c.objects, got)
		}
	}
}

func TestMessageOfFluxRepeatsNoValue(t *testing.T) {
	release := kube.NewObject(kube.Ref{Kind: "HelmRelease", Name: "podinfo"}, kube.Fields{"spec": kube.Fields{
		"values": kube.Fields{"dsn": "correct-horse"}, "chart": "shop-chart",
	}})
	got := withoutValues(release, `shop-chart: Invalid value: "correct-horse"`)
	if got != `shop-chart: Invalid value: "(sensitive value)"` {
		t.Fatal(got)
	}
}

func TestObserveFollowsAWorkloadToItsSource(t *testing.T) {
	const (
		workload = `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a, namespace: shop},
			spec: {sourceRef: {kind: GitRepository, name: b}}, status: {conditions: [{type: Ready, status: "True", message: applied}]}}`
		source = `{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: b, namespace: shop},
			status: {conditions: [{type: Ready, status: "False", message: no such branch}]}}`
		set = `{apiVersion: addons.cluster.x-k8s.io/v1beta2, kind: ClusterResourceSet, metadata: {name: a, namespace: shop},
			status: {conditions: [{type: ResourcesApplied, status: "True", message: delivered}]}}`
	)
	for _, c := range []struct {
		asked string
		live  []string
		want  Status
	}{
		{workload, []string{workload}, Status{Ready: true, Message: "applied"}},
		{workload, []string{workload, source}, Status{Message: "GitRepository shop/b: no such branch"}},
		{workload, nil, Status{Message: "Kustomization shop/a does not exist"}},
		{set, []string{set}, Status{Ready: true, Message: "delivered"}},
	} {
		var live []*kube.Object
		for _, text := range c.live {
			live = append(live, kubetest.Object(t, text))
		}
		got, err := Observe(t.Context(), kubetest.NewCluster(live...), []kube.Ref{kube.RefOf(kubetest.Object(t, c.asked))})
		if err != nil || got != c.want {
			t.Errorf("got %+v, want %+v, %v", got, c.want, err)
		}
	}
}
