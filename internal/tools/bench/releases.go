package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// chart has the label without which hashicorp/helm's drift detection fails.
func (b bench) chart() testenv.Chart {
	chart := b.env.AppChart()
	return chart.With("templates/all.yaml", strings.ReplaceAll(chart["templates/all.yaml"], "\nmetadata:\n", "\nmetadata:\n  labels: { app.kubernetes.io/managed-by: Helm }\n"))
}

// setting is the cluster of a contest.
type setting struct {
	// delay is added to each request.
	delay time.Duration
	// spread gives each release a namespace of its own.
	spread bool
	// crowd is how many Secrets, and ConfigMaps, of somebody else's are in each side's namespace.
	crowd int
}

const networkDelay = 30 * time.Millisecond

// newCluster returns a cluster with a namespace for each side, which the caller must stop.
func (b bench) newCluster(c *contest, s setting) (*testenv.Cluster, *testenv.Proxy, error) {
	cluster, err := b.env.NewCluster()
	if err != nil {
		return nil, nil, err
	}
	cluster.StandIn.Hold(testenv.Everywhere)
	proxy, err := cluster.NewProxy()
	if err != nil {
		return nil, nil, err
	}
	proxy.Delay = s.delay
	c.requests = &proxy.Requests
	c.bytes = &proxy.Bytes
	var namespaces, crowd []*kube.Object
	for _, namespace := range []string{"ours", "peer"} {
		namespaces = append(namespaces, kube.NewObject(kube.NamespaceRef(namespace), nil))
		for i := range 2 * s.crowd {
			object := kube.NewObject(kube.Ref{APIVersion: "v1", Kind: []string{"Secret", "ConfigMap"}[i%2], Namespace: namespace, Name: fmt.Sprint("foreign", i)},
				kube.Fields{"data": kube.Fields{"key": strings.Repeat("AAAA", 250)}})
			object.SetLabels(map[string]string{"app.kubernetes.io/managed-by": "Helm"})
			crowd = append(crowd, object)
		}
	}
	return cluster, proxy, errors.Join(cluster.CreateAll(b.ctx, namespaces), cluster.CreateAll(b.ctx, crowd))
}

// releases holds a contest of Helm releases in a new cluster.
func (b bench) releases(c contest, s setting, count int, source, peerSettings string) ([]row, error) {
	cluster, proxy, err := b.newCluster(&c, s)
	if err != nil {
		return nil, err
	}
	defer cluster.Stop()
	suffix := ""
	if s.spread {
		suffix = "${count.index}"
		source = source + "\ncreate_namespace = true"
	}
	const resource = "resource %q \"this\" {\ncount = %d\nname = \"r${count.index}\"\nnamespace = %q\nwait = false\nversion = \"1.0.0\"\n%s\n}\n" +
		`variable "greeting" { default = "hello" }`
	oursIn := func(namespace string) string {
		const provider = "provider \"capt\" { cluster = { kubeconfig_path = %q } }\n"
		return fmt.Sprintf(provider+resource, proxy.Kubeconfig, "capt_helm_release_safe", count, namespace+suffix, source)
	}
	c.ours = oursIn("ours")
	c.peer = fmt.Sprintf("provider \"helm\" {\nkubernetes = { config_path = %q }\n%s\n}\n"+resource, proxy.Kubeconfig, peerSettings, "helm_release", count, "peer"+suffix, source)
	if b.commit != "" {
		c.peer = requiresUs + oursIn("peer")
		c.peerCommit = b.commit
	}
	c.provider = testenv.HelmProvider
	c.files = map[string]string{}
	for name, content := range b.chart() {
		c.files["chart/"+name] = content
	}
	return b.hold(c)
}

const localChart = `chart = "./chart"`

func (b bench) fromFolder(count int) ([]row, error) {
	return b.releases(contest{title: fmt.Sprintf("%d releases from a folder", count), steps: b.repeatedCycle()}, setting{}, count, localChart, "")
}

func (b bench) inOwnNamespaces(count int) ([]row, error) {
	c := contest{title: fmt.Sprintf("%d releases, each in its own namespace", count), steps: b.repeatedPlan()}
	return b.releases(c, setting{spread: true}, count, localChart, "")
}

func (b bench) farAway(count int) ([]row, error) {
	c := contest{title: fmt.Sprintf("%d releases, %s away", count, networkDelay), steps: b.repeatedPlan()}
	return b.releases(c, setting{delay: networkDelay}, count, localChart, "")
}

func (b bench) echoFarAway(count int) ([]row, error) {
	c := contest{title: fmt.Sprintf("%d releases with no work done, against the peer %s away", count, networkDelay), steps: b.repeatedPlan(), echoes: true, realSteps: 1}
	return b.releases(c, setting{delay: networkDelay}, count, localChart, "")
}

func (b bench) inACrowd(foreign int) ([]row, error) {
	c := contest{title: fmt.Sprintf("1 release among %d foreign Secrets and ConfigMaps", foreign), steps: b.repeatedPlan()}
	return b.releases(c, setting{crowd: foreign / 4}, 1, localChart, "")
}

func (b bench) repeatedCycle() []string {
	return slices.Repeat(slices.Concat([]string{"create"}, slices.Repeat([]string{"empty plan"}, b.plans), []string{"destroy"}), b.rounds)
}

// repeatedPlan creates once, since the peer takes minutes for that.
func (b bench) repeatedPlan() []string {
	return append([]string{"create"}, slices.Repeat([]string{"empty plan"}, b.plans*b.rounds)...)
}

func (b bench) withPeersDriftDetection(count int) ([]row, error) {
	c := contest{title: fmt.Sprintf("%d releases from a folder, peer with drift detection", count), steps: b.repeatedPlan()}
	c.steps = append(c.steps[:1+b.rounds], slices.Repeat([]string{oneChange}, b.rounds)...)
	const source = `chart = "./chart"
		values = count.index == 0 ? ["greeting: ${var.greeting}"] : []`
	return b.releases(c, setting{}, count, source, "experiments = { manifest = true }")
}

func (b bench) fromRepository(count int) ([]row, error) {
	server := b.env.NewChartServer()
	if err := server.Publish(b.chart()); err != nil {
		return nil, err
	}
	server.PadIndex(largeIndex())
	c := contest{title: fmt.Sprintf("%d releases from a repository", count), steps: b.repeatedPlan(), downloads: &server.Requests}
	if !b.alone {
		// The peer's plans take minutes too.
		c.steps = c.steps[:2]
	}
	return b.releases(c, setting{}, count, fmt.Sprintf("chart = \"app\"\nrepository = %q", server.URL), "")
}

// largeIndex returns 11,000 entries of about 10 MB, in the shape that `helm repo index` writes.
func largeIndex() string {
	var index strings.Builder
	for chart := range 110 {
		fmt.Fprintf(&index, "  filler%d:\n", chart)
		for version := range 100 {
			fmt.Fprintf(&index, `  - annotations:
      category: Infrastructure
      licenses: Apache-2.0
    apiVersion: v2
    appVersion: 1.%[2]d.0
    created: "2024-01-01T00:00:00Z"
    dependencies:
    - name: common
      repository: oci://registry.invalid/charts
      version: 2.x.x
    description: %[3]s
    digest: %064[2]d
    home: https://charts.invalid/filler%[1]d
    keywords:
    - one
    - two
    - three
    maintainers:
    - name: The filler project
      url: https://charts.invalid/maintainers
    name: filler%[1]d
    sources:
    - https://git.invalid/charts/filler%[1]d
    urls:
    - https://charts.invalid/filler%[1]d-1.%[2]d.0.tgz
    version: 1.%[2]d.0
`, chart, version, strings.Repeat("A chart that only fills the index. ", 8))
		}
	}
	return index.String()
}
