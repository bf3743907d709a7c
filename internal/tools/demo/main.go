// Command demo applies and destroys examples/complete against servers on loopback, and then plays a pipeline.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted; everything is stopped")
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type demo struct {
	ctx     context.Context
	env     *testenv.Env
	cluster *testenv.Cluster
	project *testenv.Project
	zoneID  string
	site    *awsfake.Site
	litter  []string
}

func run(ctx context.Context) error {
	env, err := testenv.New()
	if err != nil {
		return err
	}
	defer env.Close()
	// A server that is still starting does not watch ctx.
	context.AfterFunc(ctx, env.Close)
	fmt.Println("Real: terraform, hashicorp/aws, this provider and its modules, kube-apiserver, etcd, Flux's manifests, an OCI registry, EKS token signatures.")
	fmt.Println("Standing in: AWS (moto behind a front of ours), kubelets, and Flux's and Karpenter's controllers. No pod runs. Everything is on loopback.")
	d := &demo{ctx: ctx, env: env}
	started := time.Now()
	for _, step := range []struct {
		title string
		run   func() (string, error)
	}{
		{"Building the provider and starting the servers", d.start},
		{"Preparing examples/complete", d.prepare},
		{"Applying: VPC, control plane, Karpenter, Flux, an add-on, a kubeconfig, a DNS record", d.apply},
		{"Planning again", d.planAgain},
		{"Editing Karpenter's Deployment by hand, and planning", d.planRepair},
		{"Using the generated kubeconfig", d.useKubeconfig},
		{"Deleting Karpenter's namespace behind Terraform's back", d.sabotage},
		{"Leaving what controllers leave in AWS: load balancers, security groups, interfaces, an instance", d.leaveLitter},
		{"Destroying", d.destroy},
		{"Planning a change in one folder, and applying it in another", d.pipeline},
	} {
		fmt.Printf("[%3.0fs] %s\n", time.Since(started).Seconds(), step.title)
		outcome, err := step.run()
		if err != nil {
			return err
		}
		fmt.Println("       " + strings.ReplaceAll(outcome, "\n", "\n       "))
	}
	fmt.Printf("[%3.0fs] Done. Stopping the servers.\n", time.Since(started).Seconds())
	return nil
}

func (d *demo) start() (_ string, err error) {
	d.project, err = d.env.NewProject(testenv.Terraform, testenv.AWSProvider)
	if err != nil {
		return "", err
	}
	d.cluster, err = d.env.Cluster()
	if err != nil {
		return "", err
	}
	d.zoneID = d.env.AWS.Route53.AddZone(testenv.Zone, false)
	return fmt.Sprintf("Kubernetes is at %s and AWS at %s.", d.cluster.URL, d.env.AWSURL), d.env.StartMoto()
}

func (d *demo) prepare() (outcome string, err error) {
	chart, outcome := d.env.KarpenterChart(), "A small chart stands in for Karpenter's. Set KARPENTER_CHART to the folder of the real one, at 1.14.1, to use that."
	if folder := os.Getenv("KARPENTER_CHART"); folder != "" {
		chart, err = testenv.ReadChart(folder)
		if err != nil {
			return "", fmt.Errorf("KARPENTER_CHART: %w", err)
		}
		outcome = "Karpenter's chart is the one in " + folder + "."
	}
	flux, fluxErr := d.cluster.FluxManifests()
	variables, err := json.Marshal(map[string]any{
		"dns_zone": testenv.Zone, "flux_manifests": flux, "karpenter_chart": map[string]string{"repository": d.env.Charts.OCI},
	})
	if err := errors.Join(fluxErr, err, d.env.Charts.Publish(chart), d.project.CopyCheckout(d.env.Root, "examples/complete")); err != nil {
		return "", err
	}
	if err := testenv.WriteFiles(d.project.Dir, map[string]string{"terraform.tfvars.json": string(variables)}); err != nil {
		return "", err
	}
	_, err = d.project.Run(d.ctx, "init")
	return outcome, err
}

var (
	summary = regexp.MustCompile(`(?m)^(Apply|Destroy) complete!.*|^No changes\..*`)
	// sweep is a warning about leftovers, and its last paragraph, which names them.
	sweep = regexp.MustCompile(`(?s)(Warning: [^\n]*(?:left behind|deleted))\n\n(.*?)\n\n`)
)

func (d *demo) terraform(args ...string) (string, error) {
	// Most of the time goes to waits that hashicorp/aws has built in, and those overlap.
	output, err := d.project.Run(d.ctx, append(args, "-parallelism=30")...)
	outcome := summary.FindString(output)
	for _, warning := range sweep.FindAllStringSubmatch(output, -1) {
		outcome = warning[1] + "\n" + warning[2] + "\n" + outcome
	}
	return outcome, err
}

func (d *demo) apply() (string, error) {
	outcome, err := d.terraform("apply", "-auto-approve")
	return fmt.Sprintf("%s\nRoute 53 has demo.%s TXT %s", outcome, testenv.Zone, d.record()), err
}

func (d *demo) record() []string {
	return d.env.AWS.Route53.Lookup(d.zoneID, "demo."+testenv.Zone, "TXT")
}

func (d *demo) planAgain() (string, error) { return d.terraform("plan", "-detailed-exitcode") }

// changeSet is a diff's heading, and its lines.
var changeSet = regexp.MustCompile(`(?s)Warning: (Helm release [^\n]*)\n\n.*?\n\n(.*?)\n(\n|$)`)

func (d *demo) planRepair() (string, error) {
	if _, err := d.cluster.Run(testenv.Kubectl, "", "--namespace=karpenter", "set", "image", "deployment/karpenter", "controller=registry.invalid/patched:1"); err != nil {
		return "", err
	}
	output, err := d.project.Run(d.ctx, "plan", "-parallelism=30")
	shown := changeSet.FindStringSubmatch(output)
	if shown == nil {
		return "", errors.Join(err, fmt.Errorf("the plan has no diff:\n%s", output))
	}
	return shown[1] + "\n" + shown[2], err
}

func (d *demo) useKubeconfig() (string, error) {
	kubeconfig, err := d.project.Run(d.ctx, "output", "-raw", "kubeconfig")
	if err := errors.Join(err, testenv.WriteFiles(d.env.Dir, map[string]string{"generated": kubeconfig})); err != nil {
		return "", err
	}
	flag := "--kubeconfig=" + filepath.Join(d.env.Dir, "generated")
	user, userErr := d.cluster.Run(testenv.Kubectl, "", flag, "auth", "whoami", "-o=jsonpath={.status.userInfo.username}")
	objects, err := d.cluster.Run(testenv.Kubectl, "", flag, "get", "deployments,nodepools,helmreleases", "--all-namespaces", "-o=name")
	return "The API server checked the token's signature and knows us as " + user + ". It has:\n" + objects, errors.Join(userErr, err)
}

func (d *demo) sabotage() (string, error) {
	_, err := d.cluster.Run(testenv.Kubectl, "", "delete", "namespace", "karpenter")
	return "The release's record is gone with it. Its objects outside that namespace are still there.", err
}

func (d *demo) leaveLitter() (string, error) {
	d.site = d.env.AWS.FindSite(testenv.Region, "demo")
	d.litter = d.site.Litter("demo")
	return "As on AWS, the subnets and the VPC cannot be deleted while these are there.", d.site.Err
}

func (d *demo) destroy() (string, error) {
	outcome, err := d.terraform("destroy", "-auto-approve")
	if err != nil {
		return "", err
	}
	if !strings.Contains(testenv.Unwrap(outcome), "ClusterRole karpenter") {
		return "", fmt.Errorf("the destroy did not name what it swept:\n%s", outcome)
	}
	if left := d.site.Existing(d.litter); len(left) != 1 {
		return "", fmt.Errorf("the destroy left %s in AWS, where only the volume should stay", left)
	}
	left, err := d.cluster.Run(testenv.Kubectl, "", "get", "clusterroles,clusterrolebindings,roles,rolebindings,nodepools,ec2nodeclasses",
		"--all-namespaces", "-o=name")
	if leaked := regexp.MustCompile(`.*karpenter.*`).FindAllString(left, -1); len(leaked)+len(d.record()) > 0 {
		return "", fmt.Errorf("the destroy left %s %s behind", leaked, d.record())
	}
	return outcome + "\nOf Karpenter only the CRDs are left, and the DNS record is gone.", err
}
