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
func (b bench) againstKubectl(count int) ([]row, error) {
	c := contest{title: fmt.Sprintf("%d objects in a capt_manifests, %s away", count, networkDelay), steps: b.repeatedCycle(), provider: testenv.DNSProvider}
	cluster, proxy, err := b.newCluster(&c, setting{delay: networkDelay})
	if err != nil {
		return nil, err
	}
	defer cluster.Stop()
	c.files = map[string]string{"ours.yaml": configMaps("ours", count), "peer.yaml": configMaps("peer", count)}
	c.ours = fmt.Sprintf("provider \"capt\" { cluster = { kubeconfig_path = %q } }\nresource \"capt_manifests\" \"this\" { files = [\"ours.yaml\"] }", proxy.Kubeconfig)
	c.kubectl = map[string][]string{
		"create":  {"apply", "--server-side", "-f", "peer.yaml", "--kubeconfig", proxy.Kubeconfig},
		"destroy": {"delete", "-f", "peer.yaml", "--kubeconfig", proxy.Kubeconfig},
	}
	return b.hold(c)
}
