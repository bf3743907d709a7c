package migrate_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/migrate"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// usePeersSource takes the source in testdata/peers, for a namespace that does not exist yet.
func usePeersSource(f *fixture.Fixture, namespace string, large bool) {
	f.Check(os.CopyFS(f.Project.Dir, testenv.SourceFiles("testdata/peers")))
	f.Write("terraform.tfvars", fmt.Sprintf("kubeconfig = %q\nnamespace = %q\nlarge = %t", f.Cluster.Kubeconfig, namespace, large))
	f.Init()
}

func convert(f *fixture.Fixture) {
	f.Helper()
	result, err := migrate.Convert(f.Project.Dir)
	f.Check(err)
	if len(result.Left) > 0 {
		f.Fatal(result.Summary())
	}
	f.Check(result.Write())
	f.Init()
}

const peersKinds = "configmaps,secrets,serviceaccounts,roles,rolebindings,deployments,services,ingresses,networkpolicies," +
	"poddisruptionbudgets,horizontalpodautoscalers,statefulsets,daemonsets,cronjobs,jobs"

var falseByDefault = regexp.MustCompile(`"(immutable|manualSelector)": false,`)

var allocated = regexp.MustCompile(`10\.96\.[\d.]+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// contentOf returns the objects of a namespace by name, without status and metadata, and their UIDs.
func contentOf(f *fixture.Fixture, namespace string) (content kube.Fields, uids string) {
	content = kube.Fields{}
	for _, query := range []string{peersKinds + " --selector=owner!=helm", "storageclass " + namespace} {
		text := f.Kubectl("get -o=json --namespace=" + namespace + " " + query)
		uids += fmt.Sprint(regexp.MustCompile(`"uid": "[^"]*"`).FindAllString(text, -1))
		text = falseByDefault.ReplaceAllString(text, "")
		objects, err := kube.Decode(allocated.ReplaceAllString(strings.ReplaceAll(text, f.Expand(namespace), "here"), "allocated"))
		f.Check(err)
		for _, object := range objects {
			name := kube.RefOf(object).String()
			delete(object.Object, "status")
			delete(object.Object, "metadata")
			content[name] = object.Object
		}
	}
	return content, uids
}

func sameContent(f *fixture.Fixture, want, got kube.Fields) {
	f.Helper()
	if paths := drift.Differences("", want, got); len(paths) > 0 {
		text, _ := json.Marshal(want)
		f.Fatalf("these differ:\n%s\nfrom %s", strings.Join(paths, "\n"), text)
	}
}

var allPeers = []testenv.Provider{testenv.KubernetesProvider, testenv.HelmProvider2, testenv.KubectlProvider}

func TestConvertedSourceTakesOverWithNoChange(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform, allPeers...)
	usePeersSource(f, "NS-own", false)
	f.Succeeds("apply -target=kubernetes_namespace_v1.this")
	f.Succeeds("apply")
	output := f.OutputValue("all")
	before, uids := contentOf(f, "NS-own")

	convert(f)
	f.Has(f.Read("main.tf"), `!provider "helm"`, "!hashicorp/kubernetes", "# a number in a map of strings")
	f.Settles("0 added", "0 destroyed", "!which the configuration lacks")
	after, uidsAfter := contentOf(f, "NS-own")
	sameContent(f, before, after)
	f.Equal(uidsAfter+f.OutputValue("all"), uids+output)
	f.Succeeds("destroy")
}

func TestConvertedSourceMakesTheSameObjects(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform, allPeers...)
	usePeersSource(f, "NS-peer", true)
	f.Succeeds("apply -target=kubernetes_namespace_v1.this")
	f.Succeeds("apply")
	converted := f.Another()
	usePeersSource(converted, "NS-ours", true)
	convert(converted)
	converted.Settles()
	theirs, _ := contentOf(f, "NS-peer")
	ours, _ := contentOf(f, "NS-ours")
	// The peer also writes what means nothing, and sets in an order of its own.
	for name, fields := range ours {
		peers, _ := theirs[name].(kube.Fields)
		drift.KeepSpelledDefaults(&kube.Object{Object: fields.(kube.Fields)}, &kube.Object{Object: peers})
	}
	sameContent(f, theirs, ours)
}
