package main

import (
	"fmt"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func configMaps(namespace string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c%d, namespace: %s}\ndata: {key: value}\n", i, namespace)
	}
	return text.String()
}

// againstKubectl has no plan for the peer.
func (b bench) againstKubectl(count int) ([]row, error) { return b.bundle(count, true) }

func (b bench) unlisted(count int) ([]row, error) { return b.bundle(count, false) }

func (b bench) bundle(count int, isListed bool) ([]row, error) {
	title := fmt.Sprintf("%d objects in a capt_manifests with list_objects = %t, %s away", count, isListed, networkDelay)
	c := contest{title: title, steps: b.repeatedCycle(), provider: testenv.DNSProvider}
	cluster, proxy, err := b.newCluster(&c, setting{delay: networkDelay})
	if err != nil {
		return nil, err
	}
	defer cluster.Stop()
	c.files = map[string]string{"ours.yaml": configMaps("ours", count), "peer.yaml": configMaps("peer", count)}
	c.ours = fmt.Sprintf(`provider "capt" { cluster = { kubeconfig_path = %q } }
	resource "capt_manifests" "this" {
		files        = ["ours.yaml"]
		list_objects = %t
	}`, proxy.Kubeconfig, isListed)
	c.kubectl = map[string][]string{
		"create":  {"apply", "--server-side", "-f", "peer.yaml", "--kubeconfig", proxy.Kubeconfig},
		"destroy": {"delete", "-f", "peer.yaml", "--kubeconfig", proxy.Kubeconfig},
	}
	return b.hold(c)
}

// idleInventory shows the floor: Terraform's own terraform_data, with no provider, keeps a list like `objects`.
func (b bench) idleInventory(count int) ([]row, error) {
	b.alone = true
	return b.hold(contest{
		title: fmt.Sprintf("a list of %d objects in Terraform's own terraform_data", count), steps: b.repeatedPlan(), provider: testenv.DNSProvider,
		ours: fmt.Sprintf(`resource "terraform_data" "this" { triggers_replace = [for pair in setproduct(range(%d), range(10)) : `+
			`{ api_version = "v1", kind = "ConfigMap", namespace = "ours", name = "c${pair[0]}${pair[1]}" }] }`, count/10),
	})
}

func (b bench) againstTypedResources(count int) ([]row, error) {
	return b.singleObjects(contest{title: fmt.Sprintf("%d ConfigMaps, a resource each", count)}, count)
}

func (b bench) echoAgainstTypedResources(count int) ([]row, error) {
	return b.singleObjects(contest{title: fmt.Sprintf("%d ConfigMaps with no work done", count), echoes: true}, count)
}

func (b bench) singleObjects(c contest, count int) ([]row, error) {
	c.steps = b.repeatedCycle()
	c.provider = testenv.KubernetesProvider
	cluster, proxy, err := b.newCluster(&c, setting{})
	if err != nil {
		return nil, err
	}
	defer cluster.Stop()
	c.ours = fmt.Sprintf(`provider "capt" { cluster = { kubeconfig_path = %q } }
	resource "capt_object" "this" {
		count       = %d
		api_version = "v1"
		kind        = "ConfigMap"
		name        = "c${count.index}"
		namespace   = "ours"
		body        = { data = { key = "value" } }
	}`, proxy.Kubeconfig, count)
	c.peer = fmt.Sprintf(`provider "kubernetes" { config_path = %q }
	resource "kubernetes_config_map_v1" "this" {
		count = %d
		data  = { key = "value" }
		metadata {
			name      = "c${count.index}"
			namespace = "peer"
		}
	}`, proxy.Kubeconfig, count)
	return b.hold(c)
}
