package lifecycle_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// sweep is a resource in two versions that share an object. Each version also has one that the other lacks.
type sweep struct {
	name     string
	versions [2]string
	// objects is what each version has, as kubectl lists it. Helm's records are left out.
	objects [2]string
}

var sweeps = []sweep{
	{
		"manifests",
		[2]string{fixture.ManifestsBlock("this", fixture.ConfigMapNamed("app"), fixture.ConfigMapNamed("one")), fixture.ManifestsBlock("this", fixture.ConfigMapNamed("app"), fixture.ConfigMapNamed("two"))},
		[2]string{"configmap/app configmap/one", "configmap/app configmap/two"},
	},
	{
		"release", [2]string{fixture.ReleaseKind.Block("this", "one", "timeout = 1"), fixture.ReleaseKind.Block("this", "two", "timeout = 1")},
		[2]string{"configmap/app configmap/one", "configmap/app configmap/two"},
	},
	{
		"addon",
		[2]string{
			fixture.AddonKind.Block("this", "one", "suspend = true"),
			fixture.AddonKind.Block("this", "$${hidden}", "suspend = true", `sensitive_variables = { hidden = "two" }`),
		},
		[2]string{"helmrelease/app ocirepository/app", "secret/app-values helmrelease/app ocirepository/app"},
	},
	{
		"kubeconfig", [2]string{fixture.KubeconfigKind.Block("this", "one"), fixture.KubeconfigKind.Block("this", "two")},
		[2]string{"secret/app-kubeconfig", "secret/app-kubeconfig"},
	},
}

func holdsExactly(f *fixture.Fixture, objects string) {
	f.Helper()
	f.Equal(f.List("owner!=helm"), objects)
}

// TestFaultOnEachWrite fails each write of a create, an update and a destroy in turn, and then changes course.
func TestFaultOnEachWrite(t *testing.T) {
	t.Parallel()
	for _, s := range sweeps {
		for name, fault := range map[string]int{"killed": testenv.WithholdReply, "reply lost": testenv.LoseReply, "500": http.StatusInternalServerError} {
			t.Run(s.name+"/"+name, func(t *testing.T) {
				f := fixture.NewKindsFixture(t, fixture.InProcess)
				f.WriteChart("chart", testenv.Chart{"templates/more.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.greeting }} }}"})
				f.UseProxy()
				fired := s.faultEachCommand(f, 1, fault)
				if slices.Contains(fired, false) {
					t.Fatalf("of the faults on the first write of the create, the update and the destroy, these fired: %v", fired)
				}
				for nth := int64(2); slices.Contains(fired, true); nth++ {
					f.Log("write", nth)
					fired = s.faultEachCommand(f, nth, fault)
				}
			})
		}
	}
}

// faultEachCommand tells for each command whether it got as far as its fault.
func (s sweep) faultEachCommand(f *fixture.Fixture, nth int64, fault int) (fired []bool) {
	f.Blocks(s.versions[0])
	fired = append(fired, f.TryFaultWrite("apply", nth, fault))
	// Killed after its last write, a create looks like a resource that was abandoned, whose objects must stay.
	if fault == testenv.WithholdReply && s.name == "manifests" && !strings.Contains(f.Get("configmap/app", ".metadata.annotations"), "unfinished") {
		f.Succeeds("apply")
	}
	f.Blocks(s.versions[1])
	f.Succeeds("apply")
	holdsExactly(f, s.objects[1])

	f.Blocks(s.versions[0])
	fired = append(fired, f.TryFaultWrite("apply", nth, fault))
	f.Blocks(s.versions[1])
	// A revert and a destroy take turns, so that each follows a fault on some write that adds an object.
	if nth%2 == 0 {
		f.Succeeds("apply")
		holdsExactly(f, s.objects[1])
	}

	fired = append(fired, f.TryFaultWrite("destroy", nth, fault))
	f.Succeeds("destroy")
	f.IsEmpty()
	return fired
}
