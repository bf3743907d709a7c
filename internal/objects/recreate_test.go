package objects

import (
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestWhenARefusedObjectIsRecreated(t *testing.T) {
	invalid := func(detail string) error {
		return apierrors.NewInvalid(schema.GroupKind{}, "one", field.ErrorList{field.Invalid(field.NewPath("spec"), "", detail)})
	}
	immutable := invalid("field is immutable")
	claim := kube.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: "shared", Name: "one"}
	recreates := Intent{RecreateImmutable: true}
	for name, c := range map[string]struct {
		ref     kube.Ref
		holder  string
		intent  Intent
		refusal error
		want    string
	}{
		"not asked for":    {configMap, "us", Intent{IsPlain: true}, immutable, "set recreate_immutable"},
		"another fault":    {configMap, "us", recreates, invalid("too long"), "too long"},
		"holds data":       {claim, "us", recreates, immutable, "data would go"},
		"would not help":   {claim, "us", Intent{IsPlain: true}, immutable, "would not help"},
		"protected":        {configMap, "us", Intent{RecreateImmutable: true, Policy: PolicyProtect}, immutable, "protect"},
		"only adopted":     {configMap, "them", recreates, immutable, "being adopted"},
		"successor is bad": {configMap, "us", recreates, immutable, "successor would be refused"},
	} {
		live := kube.NewObject(c.ref, nil)
		kube.Annotate(live, marked(c.ref, c.holder, "here"))
		c.intent.Holder = us
		change := ChangeFor(kube.NewObject(c.ref, nil)).Is(Update, "is edited")
		err := NewDecider(c.intent, Snapshot{}).DecideRefused(t.Context(), kubetest.NewCluster(), change, live, c.refusal)
		kubetest.WantError(t, name, err, c.want)
	}
}

func TestWhichStatefulSetKeepsItsPods(t *testing.T) {
	const set = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {%s}}"
	live := kubetest.Object(t, fmt.Sprintf(set, "serviceName: a, selector: {matchLabels: {app: a}}"))
	for spec, want := range map[string]bool{
		"serviceName: a, selector: {matchLabels: {app: a}}, volumeClaimTemplates: [{}]": true,
		"serviceName: b, selector: {matchLabels: {app: a}}":                             false,
		"serviceName: a, selector: {matchLabels: {app: b}}":                             false,
	} {
		if got := adoptsPodsOf(kubetest.Object(t, fmt.Sprintf(set, spec)), live); got != want {
			t.Errorf("%s: got %t", spec, got)
		}
	}
}
