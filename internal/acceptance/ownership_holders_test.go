package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestSecondStateIsRefusedAndTakesOverOnce(t *testing.T) {
	everyKind(t, func(f *fixture, k kind) {
		f.blocks(k.block("this", "first", take))
		f.succeeds("apply")
		uid := f.uid(k.object)
		second := f.secondState()
		second.blocks(k.block("this", "second"))
		second.fails("apply", "belongs to another resource", anotherHolder)
		second.succeeds("destroy", "0 destroyed")
		f.quiet()

		second.blocks(k.block("this", "second", take))
		second.settles()
		f.plans(anotherHolder)
		f.fails("apply", anotherHolder)
		f.shows(k, "second")

		f.blocks(k.block("this", "first"))
		f.fails("apply", anotherHolder)
		f.blocks(k.block("this", "first", take))
		f.settles()
		second.succeeds("destroy", "Warning:", anotherHolder)
		f.shows(k, "first")
		f.equal(f.uid(k.object), uid)
		f.succeeds("destroy")
		f.isEmpty()
	})
}

func TestOwnerTellsStatesApart(t *testing.T) {
	everyKind(t, func(f *fixture, k kind) {
		cluster := f.provider
		apply := func(in *fixture, owner string) *fixture {
			in.provider = cluster + "\nowner = \"" + owner + "\""
			in.blocks(k.block("this", "hello"))
			return in
		}
		apply(f, "team-a").succeeds("apply")
		f.check(os.Remove(filepath.Join(f.project.Dir, "terraform.tfstate")))
		apply(f, "team b, prod").fails("apply", "of team-a")
		// The same owner in another folder is a state that was lost.
		apply(f.secondState(), "team-a").settles()
	})
}

func TestWorkspacesOfOneFolderAreSeparateStates(t *testing.T) {
	f := newKindsFixture(t, testenv.Terraform)
	f.blocks(manifestsKind.block("this", "hello"))
	f.succeeds("apply")
	f.succeeds("workspace new other")
	f.fails("apply", anotherHolder)
}

func TestImportTakesOver(t *testing.T) {
	t.Parallel()
	for _, k := range []kind{releaseKind, addonKind} {
		t.Run(k.name, func(t *testing.T) {
			f := newKindsFixture(t, inProcess)
			f.blocks(k.block("this", "first"))
			f.succeeds("apply")
			second := f.secondState()
			second.blocks(k.block("this", "second"))
			second.succeeds("import " + k.resourceType + ".this NS/app")
			second.settles()
			f.succeeds("destroy")
			f.shows(k, "second")
		})
	}
}

func TestTwoResourcesOfOneStateAreRefused(t *testing.T) {
	everyKind(t, func(f *fixture, k kind) {
		const refusal = "is also named by another resource of this configuration"
		f.blocks(k.block("a", "first"), k.block("b", "second"))
		f.fails("apply", refusal)
		f.blocks(k.block("a", "first"))
		f.succeeds("apply")
		f.blocks(k.block("a", "first"), k.block("b", "second", take))
		f.fails("apply", refusal)
		f.shows(k, "first")
	})
}

func TestTwoResourcesAreRefusedWhenThePlanCannotTell(t *testing.T) {
	f := newFixture(t)
	f.write("one.yaml", configMapNamed("one"))
	f.blocks(`resource "terraform_data" "yaml" { input = file("one.yaml") }
	resource "capt_manifests" "this" {
		count = 2
		yaml  = terraform_data.yaml.output
	}`)
	f.fails("apply", "is also named by another resource of this configuration")
	f.equal(strings.TrimSpace(f.succeeds("state list"))[:15], "capt_manifests.")
	f.exists("configmap/one")
}

func TestNamesakeIsNeitherOverwrittenNorDeleted(t *testing.T) {
	t.Parallel()
	for k, makeNamesake := range map[kind]func(*fixture){
		releaseKind: func(f *fixture) {
			f.helm("uninstall app --keep-history")
			f.helm("install app --replace --set greeting=theirs", f.project.Dir+"/chart")
		},
		manifestsKind: func(f *fixture) {
			f.kubectl("delete configmap/app")
			f.kubectl("create configmap app --from-literal=greeting=theirs")
		},
		addonKind: func(f *fixture) {
			f.kubectl("delete helmrelease/app")
			f.kubeApply(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app},
				spec: {interval: 10m, values: {greeting: theirs}, chartRef: {kind: OCIRepository, name: theirs}}}`)
		},
		kubeconfigKind: func(f *fixture) {
			f.kubectl("delete secret/app-kubeconfig")
			f.kubeApply("{apiVersion: v1, kind: Secret, metadata: {name: app-kubeconfig, labels: {greeting: theirs}}}")
		},
	} {
		t.Run(k.name, func(t *testing.T) {
			f := newKindsFixture(t, inProcess)
			f.blocks(k.block("this", "ours"))
			f.succeeds("apply")
			makeNamesake(f)
			f.fails("apply", "was not")
			f.succeeds("destroy", "Warning:")
			f.shows(k, "theirs")
		})
	}
}

func TestObjectThatLostItsMarkIsStillOurs(t *testing.T) {
	f := newFixture(t)
	f.blocks(manifestsKind.block("this", "ours"))
	f.succeeds("apply")
	f.run(testenv.Kubectl, "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {greeting: edited}}", "replace -f -")
	f.settles("has lost this resource's mark")
	f.shows(manifestsKind, "ours")
}

func TestRollbackByTheCLIChangesNoHolder(t *testing.T) {
	f := newKindsFixture(t, inProcess)
	f.blocks(releaseKind.block("this", "first"))
	f.succeeds("apply")
	second := f.secondState()
	second.blocks(releaseKind.block("this", "second", take))
	second.succeeds("apply")
	f.helm("rollback app 1")
	f.succeeds("destroy")
	f.exists("configmap/app")
	second.settles()
	f.shows(releaseKind, "second")
}

func TestProviderThatNamesAnotherEKSCluster(t *testing.T) {
	f := newKindsFixture(t, inProcess)
	f.addEKSCluster()
	f.check(env.AWS.AddCluster(testenv.Region, f.ns+"-other"))
	in := func(cluster, value string) {
		f.provider = `cluster = { eks = { name = "` + cluster + `" } }`
		f.blocks(releaseKind.block("this", value), addonKind.block("this", value), kubeconfigKind.block("this", value), manifestsBlock("this", configMapNamed(value)))
	}
	in("NS", "first")
	f.succeeds("apply")
	// Both names lead to one API server here, where the namesakes have the very same marks.
	in("NS-other", "second")
	for _, command := range []string{"destroy", "destroy -refresh=false", "apply -refresh=false"} {
		f.fails(command, "cluster.eks.name is now NS-other, but this resource is on EKS cluster NS ")
	}
	f.exists("configmap/app", "helmrelease/app", "secret/app-kubeconfig", "configmap/first", "!configmap/second")
	f.check(env.AWS.DeleteCluster(testenv.Region, f.ns))
	f.plans("no longer exists", "4 to add")
}

func TestChartLeavesCRDsThatOthersManage(t *testing.T) {
	f := newFixture(t)
	newer := strings.Replace(widgetCRD, "first", "newer", 1)
	f.writeChart("crds", onlyTemplate(newer))
	f.writeChart("chart", onlyTemplate(greetingConfigMap).With("crds/widget.yaml", widgetCRD))
	description := func() string { return f.get("crd/widgets.NS.example.test", "..openAPIV3Schema.description") }
	f.helm("install crds", f.project.Dir+"/crds")
	f.blocks(releaseKind.block("this", "one"))
	f.settles("of the chart's crds/ is left as it is, since it belongs to Helm release NS/crds")
	f.equal(description(), "newer")

	f.helm("uninstall crds --wait")
	f.blocks(manifestsBlock("crds", newer), releaseKind.block("this", "two", "depends_on = [capt_manifests.crds]"))
	f.settles("since it belongs to another resource")
	f.equal(description(), "newer")
}

func TestObjectTakenFromAReleaseAndBack(t *testing.T) {
	f := newKindsFixture(t, inProcess)
	f.blocks(releaseKind.block("this", "chart"))
	f.succeeds("apply")
	second := f.secondState()
	second.blocks(manifestsKind.block("this", "manifests"))
	second.fails("apply", "belongs to Helm release NS/app")
	second.blocks(manifestsKind.block("this", "manifests", take))
	second.succeeds("apply")
	f.quiet()
	f.blocks(releaseKind.block("this", "upgraded"))
	f.settles("ConfigMap NS/app is left as it is, since it belongs to another resource")
	f.succeeds("destroy")
	second.quiet()

	f.blocks(releaseKind.block("this", "chart", "take_ownership = true"))
	f.settles()
	second.fails("apply", "belongs to Helm release NS/app")
	second.succeeds("destroy")
	f.shows(releaseKind, "chart")
}

func TestHookDoesNotDeleteSomebodysObject(t *testing.T) {
	f := newFixture(t)
	f.writeChart("chart", onlyTemplate("{apiVersion: v1, kind: ConfigMap, metadata: {name: one, annotations: {helm.sh/hook: pre-install}}}"))
	f.blocks(manifestsBlock("this", configMapNamed("one")), releaseKind.block("this", "", "depends_on = [capt_manifests.this]"))
	f.fails("apply", "ConfigMap NS/one is a hook of the chart, but belongs to another resource")
	f.equal(f.get("configmap/one", ".data.key"), "value")
}

func TestKubeconfigSecretMovesToAnotherCluster(t *testing.T) {
	f := newFixture(t)
	first := *f
	proxy, err := f.cluster.NewProxy()
	f.check(err)
	f.useOwnCluster()
	in := func(kubeconfigPath string) {
		f.kubeconfig(`endpoint = "https://cluster.example"`, `auth = { token = "a" }`, `secret = { namespace = "NS", cluster = { kubeconfig_path = "`+kubeconfigPath+`" } }`)
		f.settles("!Warning:")
	}
	in(first.cluster.Kubeconfig)
	in(proxy.Kubeconfig)
	first.exists("secret/NS-kubeconfig")
	in(f.cluster.Kubeconfig)
	first.exists("!secret/NS-kubeconfig")
	f.exists("secret/NS-kubeconfig")
}
