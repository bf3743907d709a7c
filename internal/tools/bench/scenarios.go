package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// chart has the label without which hashicorp/helm's drift detection fails.
func (b bench) chart() testenv.Chart {
	chart := b.env.AppChart()
	return chart.With("templates/all.yaml", strings.ReplaceAll(chart["templates/all.yaml"], "\nmetadata:\n", "\nmetadata:\n  labels: { app.kubernetes.io/managed-by: Helm }\n"))
}

// releases holds a contest of Helm releases in a new cluster.
func (b bench) releases(c contest, count int, source, peerSettings string) ([]row, error) {
	cluster, err := b.env.NewCluster()
	if err != nil {
		return nil, err
	}
	defer cluster.Stop()
	cluster.StandIn.Hold(testenv.Everywhere)
	proxy, err := cluster.NewProxy()
	if err != nil {
		return nil, err
	}
	for _, namespace := range []string{"ours", "peer"} {
		if _, err := cluster.Run(testenv.Kubectl, "", "create", "namespace", namespace); err != nil {
			return nil, err
		}
	}
	const resource = "resource %q \"this\" {\ncount = %d\nname = \"r${count.index}\"\nnamespace = %q\nwait = false\nversion = \"1.0.0\"\n%s\n}\n" +
		`variable "greeting" { default = "hello" }`
	c.ours = fmt.Sprintf("provider \"capt\" { cluster = { kubeconfig_path = %q } }\n"+resource, proxy.Kubeconfig, "capt_helm_release_safe", count, "ours", source)
	c.peer = fmt.Sprintf("provider \"helm\" {\nkubernetes = { config_path = %q }\n%s\n}\n"+resource, proxy.Kubeconfig, peerSettings, "helm_release", count, "peer", source)
	c.provider, c.requests, c.files = testenv.HelmProvider, &proxy.Requests, map[string]string{}
	for name, content := range b.chart() {
		c.files["chart/"+name] = content
	}
	return b.hold(c)
}

func (b bench) fromFolder(count int) ([]row, error) {
	c := contest{title: fmt.Sprintf("%d releases from a folder", count), steps: b.repeatedCycle()}
	return b.releases(c, count, `chart = "./chart"`, "")
}

// repeatedCycle plans three times a round, since a plan is short and its time varies most.
func (b bench) repeatedCycle() []string {
	return slices.Repeat([]string{"create", "empty plan", "empty plan", "empty plan", "destroy"}, b.rounds)
}

// repeatedPlan creates once, since the peer takes minutes for that.
func (b bench) repeatedPlan() []string {
	return append([]string{"create"}, slices.Repeat([]string{"empty plan"}, b.rounds)...)
}

func (b bench) withPeersDriftDetection(count int) ([]row, error) {
	c := contest{title: fmt.Sprintf("%d releases from a folder, peer with drift detection", count), steps: b.repeatedPlan()}
	c.steps = append(c.steps, slices.Repeat([]string{oneChange}, b.rounds)...)
	const source = `chart = "./chart"
		values = count.index == 0 ? ["greeting: ${var.greeting}"] : []`
	return b.releases(c, count, source, "experiments = { manifest = true }")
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
	return b.releases(c, count, fmt.Sprintf("chart = \"app\"\nrepository = %q", server.URL), "")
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

func ourRecords(backend string, count int, zone string) string {
	return fmt.Sprintf("provider \"capt\" { dns = { %s } }\nresource \"capt_dns_record_set\" \"this\" {\ncount = %d\n"+
		"fqdn = \"ours${count.index}.%s\"\ntype = \"A\"\nrdata = [\"192.0.2.1\"]\n}\n", backend, count, zone)
}

func (b bench) onBIND(count int) ([]row, error) {
	bind, err := b.env.BIND()
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("key_name = %q\nkey_secret = %q\nkey_algorithm = \"hmac-sha256\"", bind.KeyName, bind.KeySecret)
	host, port, _ := strings.Cut(bind.Address, ":")
	return b.hold(contest{
		title: fmt.Sprintf("%d record sets on BIND", count), steps: b.repeatedCycle(), provider: testenv.DNSProvider,
		ours: ourRecords(fmt.Sprintf("rfc2136 = {\nserver = %q\n%s\n}", bind.Address, key), count, testenv.Zone),
		peer: fmt.Sprintf("provider \"dns\" {\nupdate {\nserver = %q\nport = %s\n%s\n}\n}\nresource \"dns_a_record_set\" \"this\" {\ncount = %d\n"+
			"zone = \"%s.\"\nname = \"peer${count.index}\"\naddresses = [\"192.0.2.1\"]\n}\n", host, port, key, count, testenv.Zone),
	})
}

func (b bench) onRoute53(count int) ([]row, error) {
	fake, zone := b.env.AWS.Route53, fmt.Sprintf("ours%d.test", count)
	fake.AddZone(zone, false)
	return b.hold(contest{
		title: fmt.Sprintf("%d record sets on Route 53", count), steps: b.repeatedPlan(), provider: testenv.AWSProvider, requests: &fake.Requests,
		ours: ourRecords("route53 = {}", count, zone),
		peer: fmt.Sprintf("provider \"aws\" {\nskip_credentials_validation = true\nskip_requesting_account_id = true\n}\n"+
			"resource \"aws_route53_record\" \"this\" {\ncount = %d\nzone_id = %q\nname = \"peer${count.index}\"\ntype = \"A\"\nttl = 300\nrecords = [\"192.0.2.1\"]\n}\n",
			count, fake.AddZone("peer.test", false)),
	})
}
