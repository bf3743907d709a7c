package acceptance

import (
	"net/http"
	"strings"
	"testing"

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
		[2]string{manifestsBlock("this", configMapNamed("app"), configMapNamed("one")), manifestsBlock("this", configMapNamed("app"), configMapNamed("two"))},
		[2]string{"configmap/app configmap/one", "configmap/app configmap/two"},
	},
	{
		"release", [2]string{releaseKind.block("this", "one", "timeout = 1"), releaseKind.block("this", "two", "timeout = 1")},
		[2]string{"configmap/app configmap/one", "configmap/app configmap/two"},
	},
	{
		"addon",
		[2]string{
			addonKind.block("this", "one", "suspend = true"),
			addonKind.block("this", "$${hidden}", "suspend = true", `sensitive_variables = { hidden = "two" }`),
		},
		[2]string{"helmrelease/app ocirepository/app", "secret/app-values helmrelease/app ocirepository/app"},
	},
	{
		"kubeconfig", [2]string{kubeconfigKind.block("this", "one"), kubeconfigKind.block("this", "two")},
		[2]string{"secret/app-kubeconfig", "secret/app-kubeconfig"},
	},
}

func (f *fixture) holdsExactly(objects string) {
	f.Helper()
	listed := f.kubectl("get configmaps,secrets,helmreleases,helmrepositories,ocirepositories -o=name --selector=owner!=helm")
	f.equal(strings.Join(strings.Fields(strings.NewReplacer(".helm.toolkit.fluxcd.io", "", ".source.toolkit.fluxcd.io", "").Replace(listed)), " "), objects)
}

// TestFaultOnEachWrite fails each write of a create, an update and a destroy in turn, and then changes course.
func TestFaultOnEachWrite(t *testing.T) {
	t.Parallel()
	for _, s := range sweeps {
		for name, fault := range map[string]int{"killed": testenv.WithholdReply, "reply lost": testenv.LoseReply, "500": http.StatusInternalServerError} {
			t.Run(s.name+"/"+name, func(t *testing.T) {
				f := newKindsFixture(t, testenv.Terraform)
				f.writeChart("chart", testenv.Chart{"templates/more.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.greeting }} }}"})
				proxy := f.useProxy()
				for nth, hit := int64(1), true; hit; nth++ {
					f.Log("write", nth)
					hit = s.faultEachCommand(f, proxy, nth, fault)
				}
			})
		}
	}
}

func (s sweep) faultEachCommand(f *fixture, proxy *testenv.Proxy, nth int64, fault int) (hit bool) {
	f.blocks(s.versions[0])
	hit = f.faultWrite(proxy, "apply", nth, fault)
	// Killed after its last write, a create looks like a resource that was abandoned, whose objects must stay.
	if fault == testenv.WithholdReply && s.name == "manifests" && !strings.Contains(f.get("configmap/app", ".metadata.annotations"), "unfinished") {
		f.succeeds("apply")
	}
	f.blocks(s.versions[1])
	f.succeeds("apply")
	f.holdsExactly(s.objects[1])

	f.blocks(s.versions[0])
	hit = f.faultWrite(proxy, "apply", nth, fault) || hit
	f.blocks(s.versions[1])
	// A revert and a destroy take turns, so that each follows a fault on some write that adds an object.
	if nth%2 == 0 {
		f.succeeds("apply")
		f.holdsExactly(s.objects[1])
	}

	hit = f.faultWrite(proxy, "destroy", nth, fault) || hit
	f.succeeds("destroy")
	f.isEmpty()
	return hit
}
