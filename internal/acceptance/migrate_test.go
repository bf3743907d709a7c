package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/migrate"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// usePeersSource takes the source in testdata/peers, for a namespace that does not exist yet.
func (f *fixture) usePeersSource(namespace string, large bool) {
	f.check(os.CopyFS(f.project.Dir, testenv.SourceFiles("testdata/peers")))
	f.write("terraform.tfvars", fmt.Sprintf("kubeconfig = %q\nnamespace = %q\nlarge = %t", f.cluster.Kubeconfig, namespace, large))
	f.init()
}

func (f *fixture) convert() {
	f.Helper()
	result, err := migrate.Convert(f.project.Dir)
	f.check(err)
	if len(result.Left) > 0 {
		f.Fatal(result.Summary())
	}
	f.check(result.Write())
	f.init()
}

const peersKinds = "configmaps,secrets,serviceaccounts,roles,rolebindings,deployments,services,ingresses,networkpolicies," +
	"poddisruptionbudgets,horizontalpodautoscalers,statefulsets,daemonsets,cronjobs,jobs"

var falseByDefault = regexp.MustCompile(`"(immutable|manualSelector)": false,`)

var allocated = regexp.MustCompile(`10\.96\.[\d.]+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// contentOf returns the objects of a namespace by name, without status and metadata, and their UIDs.
func (f *fixture) contentOf(namespace string) (content kube.Fields, uids string) {
	content = kube.Fields{}
	for _, query := range []string{peersKinds + " --selector=owner!=helm", "storageclass " + namespace} {
		text := f.kubectl("get -o=json --namespace=" + namespace + " " + query)
		uids += fmt.Sprint(regexp.MustCompile(`"uid": "[^"]*"`).FindAllString(text, -1))
		text = falseByDefault.ReplaceAllString(text, "")
		objects, err := kube.Decode(allocated.ReplaceAllString(strings.ReplaceAll(text, f.expand(namespace), "here"), "allocated"))
		f.check(err)
		for _, object := range objects {
			name := kube.RefOf(object).String()
			delete(object.Object, "status")
			delete(object.Object, "metadata")
			content[name] = object.Object
		}
	}
	return content, uids
}

func (f *fixture) sameContent(want, got kube.Fields) {
	f.Helper()
	if paths := drift.Differences("", want, got); len(paths) > 0 {
		text, _ := json.Marshal(want)
		f.Fatalf("these differ:\n%s\nfrom %s", strings.Join(paths, "\n"), text)
	}
}

var allPeers = []testenv.Provider{testenv.KubernetesProvider, testenv.HelmProvider2, testenv.KubectlProvider}

func TestConvertedSourceTakesOverWithNoChange(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform, allPeers...)
	f.usePeersSource("NS-own", false)
	f.succeeds("apply -target=kubernetes_namespace_v1.this")
	f.succeeds("apply")
	output := f.output("all")
	before, uids := f.contentOf("NS-own")

	f.convert()
	f.has(f.read("main.tf"), `!provider "helm"`, "!hashicorp/kubernetes", "# a number in a map of strings")
	f.settles("0 added", "0 destroyed", "!which the configuration lacks")
	after, uidsAfter := f.contentOf("NS-own")
	f.sameContent(before, after)
	f.equal(uidsAfter+f.output("all"), uids+output)
	f.succeeds("destroy")
}

func TestConvertedSourceMakesTheSameObjects(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform, allPeers...)
	f.usePeersSource("NS-peer", true)
	f.succeeds("apply -target=kubernetes_namespace_v1.this")
	f.succeeds("apply")
	converted := f.another()
	converted.usePeersSource("NS-ours", true)
	converted.convert()
	converted.settles()
	theirs, _ := f.contentOf("NS-peer")
	ours, _ := f.contentOf("NS-ours")
	// The peer also writes what means nothing, and sets in an order of its own.
	for name, fields := range ours {
		peers, _ := theirs[name].(kube.Fields)
		drift.KeepSpelledDefaults(&kube.Object{Object: fields.(kube.Fields)}, &kube.Object{Object: peers})
	}
	f.sameContent(theirs, ours)
}
