package ownership_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestSecondStateIsRefusedAndTakesOverOnce(t *testing.T) {
	fixture.EveryKind(t, func(f *fixture.Fixture, k fixture.Kind) {
		f.Blocks(k.Block("this", "first", fixture.Take))
		f.Succeeds("apply")
		uid := f.UID(k.Object)
		second := f.SecondState()
		second.Blocks(k.Block("this", "second"))
		second.Fails("apply", "belongs to another resource", fixture.AnotherHolder)
		second.Succeeds("destroy", "0 destroyed")
		f.Quiet()

		second.Blocks(k.Block("this", "second", fixture.Take))
		second.Settles()
		f.Plans(fixture.AnotherHolder)
		f.Fails("apply", fixture.AnotherHolder)
		f.Shows(k, "second")

		f.Blocks(k.Block("this", "first"))
		f.Fails("apply", fixture.AnotherHolder)
		f.Blocks(k.Block("this", "first", fixture.Take))
		f.Settles()
		second.Succeeds("destroy", "Warning:", fixture.AnotherHolder)
		f.Shows(k, "first")
		f.Equal(f.UID(k.Object), uid)
		f.Succeeds("destroy")
		f.IsEmpty()
	})
}

func TestOwnerTellsStatesApart(t *testing.T) {
	fixture.EveryKind(t, func(f *fixture.Fixture, k fixture.Kind) {
		cluster := f.Provider
		apply := func(in *fixture.Fixture, owner string) *fixture.Fixture {
			in.Provider = cluster + "\nowner = \"" + owner + "\""
			in.Blocks(k.Block("this", "hello"))
			return in
		}
		apply(f, "team-a").Succeeds("apply")
		f.Check(os.Remove(filepath.Join(f.Project.Dir, "terraform.tfstate")))
		apply(f, "team b, prod").Fails("apply", "of team-a")
		// The same owner in another folder is a state that was lost.
		apply(f.SecondState(), "team-a").Settles()
	})
}

func TestWorkspacesOfOneFolderAreSeparateStates(t *testing.T) {
	f := fixture.NewKindsFixture(t, testenv.Terraform)
	f.Blocks(fixture.ManifestsKind.Block("this", "hello"))
	f.Succeeds("apply")
	f.Succeeds("workspace new other")
	f.Fails("apply", fixture.AnotherHolder)
}

func TestImportTakesOver(t *testing.T) {
	t.Parallel()
	for _, k := range []fixture.Kind{fixture.ReleaseKind, fixture.AddonKind} {
		t.Run(k.Name, func(t *testing.T) {
			f := fixture.NewKindsFixture(t, fixture.InProcess)
			f.Blocks(k.Block("this", "first"))
			f.Succeeds("apply")
			second := f.SecondState()
			second.Blocks(k.Block("this", "second"))
			second.Succeeds("import " + k.ResourceType + ".this NS/app")
			second.Settles()
			f.Succeeds("destroy")
			f.Shows(k, "second")
		})
	}
}

func TestTwoResourcesOfOneStateAreRefused(t *testing.T) {
	fixture.EveryKind(t, func(f *fixture.Fixture, k fixture.Kind) {
		const refusal = "is also named by another resource of this configuration"
		f.Blocks(k.Block("a", "first"), k.Block("b", "second"))
		f.Fails("apply", refusal)
		f.Blocks(k.Block("a", "first"))
		f.Succeeds("apply")
		f.Blocks(k.Block("a", "first"), k.Block("b", "second", fixture.Take))
		f.Fails("apply", refusal)
		f.Shows(k, "first")
	})
}

func TestTwoResourcesAreRefusedWhenThePlanCannotTell(t *testing.T) {
	f := fixture.New(t)
	f.Write("one.yaml", fixture.ConfigMapNamed("one"))
	f.Blocks(`resource "terraform_data" "yaml" { input = file("one.yaml") }
	resource "capt_manifests" "this" {
		count = 2
		yaml  = terraform_data.yaml.output
	}`)
	f.Fails("apply", "is also named by another resource of this configuration")
	f.Equal(strings.TrimSpace(f.Succeeds("state list"))[:15], "capt_manifests.")
	f.Exists("configmap/one")
}

func TestNamesakeIsNeitherOverwrittenNorDeleted(t *testing.T) {
	t.Parallel()
	for k, makeNamesake := range map[fixture.Kind]func(*fixture.Fixture){
		fixture.ReleaseKind: func(f *fixture.Fixture) {
			f.Helm("uninstall app --keep-history")
			f.Helm("install app --replace --set greeting=theirs", f.Project.Dir+"/chart")
		},
		fixture.ManifestsKind: func(f *fixture.Fixture) {
			f.Kubectl("delete configmap/app")
			f.Kubectl("create configmap app --from-literal=greeting=theirs")
		},
		fixture.AddonKind: func(f *fixture.Fixture) {
			f.Kubectl("delete helmrelease/app")
			f.KubeApply(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app},
				spec: {interval: 10m, values: {greeting: theirs}, chartRef: {kind: OCIRepository, name: theirs}}}`)
		},
		fixture.KubeconfigKind: func(f *fixture.Fixture) {
			f.Kubectl("delete secret/app-kubeconfig")
			f.KubeApply("{apiVersion: v1, kind: Secret, metadata: {name: app-kubeconfig, labels: {greeting: theirs}}}")
		},
	} {
		t.Run(k.Name, func(t *testing.T) {
			f := fixture.NewKindsFixture(t, fixture.InProcess)
			f.Blocks(k.Block("this", "ours"))
			f.Succeeds("apply")
			makeNamesake(f)
			f.Fails("apply", "was not")
			f.Succeeds("destroy", "Warning:")
			f.Shows(k, "theirs")
		})
	}
}

func TestObjectThatLostItsMarkIsStillOurs(t *testing.T) {
	f := fixture.New(t)
	f.Blocks(fixture.ManifestsKind.Block("this", "ours"))
	f.Succeeds("apply")
	f.RunTool(testenv.Kubectl, "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {greeting: edited}}", "replace -f -")
	f.Settles("has lost this resource's mark")
	f.Shows(fixture.ManifestsKind, "ours")
}

func TestRollbackByTheCLIChangesNoHolder(t *testing.T) {
	f := fixture.NewKindsFixture(t, fixture.InProcess)
	f.Blocks(fixture.ReleaseKind.Block("this", "first"))
	f.Succeeds("apply")
	second := f.SecondState()
	second.Blocks(fixture.ReleaseKind.Block("this", "second", fixture.Take))
	second.Succeeds("apply")
	f.Helm("rollback app 1")
	f.Succeeds("destroy")
	f.Exists("configmap/app")
	second.Settles()
	f.Shows(fixture.ReleaseKind, "second")
}

func TestProviderThatNamesAnotherEKSCluster(t *testing.T) {
	f := fixture.NewKindsFixture(t, fixture.InProcess)
	f.AddEKSCluster()
	f.Check(fixture.Env.AWS.AddCluster(testenv.Region, f.NS+"-other"))
	in := func(cluster, value string) {
		f.Provider = `cluster = { eks = { name = "` + cluster + `" } }`
		f.Blocks(fixture.ReleaseKind.Block("this", value), fixture.AddonKind.Block("this", value), fixture.KubeconfigKind.Block("this", value), fixture.ManifestsBlock("this", fixture.ConfigMapNamed(value)))
	}
	in("NS", "first")
	f.Succeeds("apply")
	// Both names lead to one API server here, where the namesakes have the very same marks.
	in("NS-other", "second")
	for _, command := range []string{"destroy", "destroy -refresh=false", "apply -refresh=false"} {
		f.Fails(command, "cluster.eks.name is now NS-other, but this resource is on EKS cluster NS ")
	}
	f.Exists("configmap/app", "helmrelease/app", "secret/app-kubeconfig", "configmap/first", "!configmap/second")
	f.Check(fixture.Env.AWS.DeleteCluster(testenv.Region, f.NS))
	f.Plans("no longer exists", "4 to add")
}

func TestChartLeavesCRDsThatOthersManage(t *testing.T) {
	f := fixture.New(t)
	newer := strings.Replace(fixture.WidgetCRD, "first", "newer", 1)
	f.WriteChart("crds", fixture.OnlyTemplate(newer))
	f.WriteChart("chart", fixture.OnlyTemplate(fixture.GreetingConfigMap).With("crds/widget.yaml", fixture.WidgetCRD))
	description := func() string { return f.Get("crd/widgets.NS.example.test", "..openAPIV3Schema.description") }
	f.Helm("install crds", f.Project.Dir+"/crds")
	f.Blocks(fixture.ReleaseKind.Block("this", "one"))
	f.Settles("of the chart's crds/ is left as it is, since it belongs to Helm release NS/crds")
	f.Equal(description(), "newer")

	f.Helm("uninstall crds --wait")
	f.Blocks(fixture.ManifestsBlock("crds", newer), fixture.ReleaseKind.Block("this", "two", "depends_on = [capt_manifests.crds]"))
	f.Settles("since it belongs to another resource")
	f.Equal(description(), "newer")
}

func TestObjectTakenFromAReleaseAndBack(t *testing.T) {
	f := fixture.NewKindsFixture(t, fixture.InProcess)
	f.Blocks(fixture.ReleaseKind.Block("this", "chart"))
	f.Succeeds("apply")
	second := f.SecondState()
	second.Blocks(fixture.ManifestsKind.Block("this", "manifests"))
	second.Fails("apply", "belongs to Helm release NS/app")
	second.Blocks(fixture.ManifestsKind.Block("this", "manifests", fixture.Take))
	second.Succeeds("apply")
	f.Quiet()
	f.Blocks(fixture.ReleaseKind.Block("this", "upgraded"))
	f.Settles("ConfigMap NS/app is left as it is, since it belongs to another resource")
	f.Succeeds("destroy")
	second.Quiet()

	f.Blocks(fixture.ReleaseKind.Block("this", "chart", "take_ownership = true"))
	f.Settles()
	second.Fails("apply", "belongs to Helm release NS/app")
	second.Succeeds("destroy")
	f.Shows(fixture.ReleaseKind, "chart")
}

func TestHookDoesNotDeleteSomebodysObject(t *testing.T) {
	f := fixture.New(t)
	f.WriteChart("chart", fixture.OnlyTemplate("{apiVersion: v1, kind: ConfigMap, metadata: {name: one, annotations: {helm.sh/hook: pre-install}}}"))
	f.Blocks(fixture.ManifestsBlock("this", fixture.ConfigMapNamed("one")), fixture.ReleaseKind.Block("this", "", "depends_on = [capt_manifests.this]"))
	f.Fails("apply", "ConfigMap NS/one is a hook of the chart, but belongs to another resource")
	f.Equal(f.Get("configmap/one", ".data.key"), "value")
}

func TestKubeconfigSecretMovesToAnotherCluster(t *testing.T) {
	f := fixture.New(t)
	first := *f
	proxy, err := f.Cluster.NewProxy()
	f.Check(err)
	f.UseOwnCluster()
	in := func(kubeconfigPath string) {
		f.Kubeconfig(`endpoint = "https://cluster.example"`, `auth = { token = "a" }`, `secret = { namespace = "NS", cluster = { kubeconfig_path = "`+kubeconfigPath+`" } }`)
		f.Settles("!Warning:")
	}
	in(first.Cluster.Kubeconfig)
	in(proxy.Kubeconfig)
	first.Exists("secret/NS-kubeconfig")
	in(f.Cluster.Kubeconfig)
	first.Exists("!secret/NS-kubeconfig")
	f.Exists("secret/NS-kubeconfig")
}
