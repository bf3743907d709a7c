package acceptance

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// configMap configures one ConfigMap through capt_manifests.
func (f *fixture) configMap(attributes ...string) {
	f.Helper()
	f.config(`resource "capt_manifests" "this" {
		yaml = "{apiVersion: v1, kind: ConfigMap, metadata: {name: one, namespace: NS}}"
		%s
	}`, strings.Join(attributes, "\n"))
}

func TestEveryWayIntoACluster(t *testing.T) {
	f := newFixture(t)
	f.addEKSCluster()
	pair := env.CA.Issue("admin")
	kubeconfig := f.cluster.KubeconfigFor(f.cluster.URL, f.cluster.Token)
	host := fmt.Sprintf("host = %q, ca_certificate = %q, ", f.cluster.URL, base64.StdEncoding.EncodeToString([]byte(env.CA.PEM)))
	f.kubectl("create secret generic way-in --from-file=value=" + f.cluster.Kubeconfig)
	var resources string
	for name, way := range map[string]string{
		"text":        fmt.Sprintf(`kubeconfig = %q, context = "test"`, "\ufeff"+strings.ReplaceAll(kubeconfig, "\n", "\r\n")),
		"token":       fmt.Sprintf("%stoken = %q", host, f.cluster.Token+"\n"),
		"certificate": fmt.Sprintf("%sclient_certificate = %q, client_key = %q", host, pair.Certificate, pair.Key),
		"exec": fmt.Sprintf(`%sexec = { command = "printenv", args = ["ANSWER"], env = { ANSWER = jsonencode({`+
			`apiVersion = "client.authentication.k8s.io/v1beta1", kind = "ExecCredential", status = { token = %q } }) } }`, host, f.cluster.Token),
		"eks":      `eks = { name = "NS" }`,
		"eks-host": host + `eks = { name = "NS" }`,
		"eks-role": `eks = { name = "NS", role_arn = "arn:aws:iam::123456789012:role/admin" }`,
		"secret":   `secret = { name = "way-in", namespace = "NS" }`,
	} {
		resources += fmt.Sprintf("resource \"capt_manifests\" %q {\ncluster = { %s }\nyaml = \"{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s, namespace: NS}}\"\n}\n", name, way)
	}
	f.config("%s", strings.ReplaceAll(resources, `\ufeff`, `\uFEFF`))
	f.settles("8 added")
	f.succeeds("destroy", "8 destroyed")
	f.exists("!configmaps")
}

func TestClusterFallsBackToTheEnvironmentOnly(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.provider = ""
	f.write("../home/.kube/config", f.cluster.KubeconfigFor(f.cluster.URL, f.cluster.Token))
	f.setenv("KUBECONFIG=" + f.cluster.Kubeconfig)
	f.configMap()
	f.fails("apply", "no cluster is configured")
	f.setenv("KUBE_CONFIG_PATH=~/.kube/config", "KUBE_CTX=other")
	f.fails("apply", `the kubeconfig has no context "other"`)
	f.setenv("KUBE_CTX=test")
	f.settles()
}

func TestBadClusterIsRefused(t *testing.T) {
	f := newFixture(t)
	for way, message := range map[string]string{
		``: "no way into the cluster is given",
		`in_cluster = true, eks = { name = "a" }`:        "eks and in_cluster are different ways",
		`host = "https://a", ca_certificate = "garbage"`: "cluster.ca_certificate: this is not a certificate",
		`kubeconfig_path = "a", token = "b"`:             "cluster.token: kubeconfig_path brings its own credentials",
		`kubeconfig = "users: ${"hid"}den"`:              "cluster.kubeconfig: this is not a kubeconfig",
	} {
		f.configMap("cluster = { " + way + " }")
		f.fails("plan", message, "!hidden")
	}
	f.configMap("cluster = { in_cluster = true }")
	f.fails("apply", "works only inside a pod")
}

func TestPlanNeedsNoCluster(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	f.provider = "cluster = { kubeconfig_path = terraform_data.cluster.output }"
	f.writeChart("chart", env.AppChart())
	for _, generation := range []int{1, 2} {
		f.write("cluster.tf", fmt.Sprintf("resource \"terraform_data\" \"cluster\" {\ninput = %q\ntriggers_replace = %d\n}", f.cluster.Kubeconfig, generation))
		f.release()
		f.settles()
	}
	f.equal(f.revisions(), "1:deployed")
}

func TestRotatedTokenCanBeApplied(t *testing.T) {
	f := newFixture(t)
	f.kubectl("create clusterrolebinding NS --clusterrole=cluster-admin --serviceaccount=NS:old")
	f.kubectl("create serviceaccount old")
	with := func(token string) string {
		return fmt.Sprintf("cluster = { host = %q, ca_certificate = %q, token = %q }", f.cluster.URL, env.CA.PEM, token)
	}
	old := f.kubectl("create token old")
	f.install(nil, with(old))
	f.kubectl("delete serviceaccount old")
	f.eventually("the token's end", func() bool { _, err := f.try(testenv.Kubectl, "", "get pods --token="+old); return err != nil })
	f.fails("plan", "Error: Helm release NS/app: the cluster rejects the credentials")
	f.release(with(f.cluster.Token))
	f.settles()
	f.equal(f.revisions(), "1:deployed")
}

func TestEKSTokenIsRenewedDuringAnApply(t *testing.T) {
	const life = 4 * time.Second
	f := newFixtureWith(t, testenv.Terraform)
	f.addEKSCluster()
	env.AWS.ShortenTokens(f.ns, life)
	resume := f.cluster.StandIn.Hold(f.ns)
	f.writeChart("chart", env.AppChart())
	f.release(`cluster = { eks = { name = "NS" } }`)
	apply := f.start("apply")
	f.waitFor("deployment/app", ".metadata.uid")
	time.Sleep(2 * life)
	resume()
	f.ended(apply, 0)
	f.setenv("AWS_SECRET_ACCESS_KEY=wrong")
	f.fails("plan", "Unauthorized")
}

func TestEKSClusterIsGoneOnlyWhereItWasSeen(t *testing.T) {
	f := newFixture(t)
	f.addEKSCluster()
	const cluster = `cluster = { eks = { name = "NS" } }`
	f.install(nil, cluster)
	for _, elsewhere := range []string{`region = "eu-west-1"`, `role_arn = "arn:aws:iam::999999999999:role/other"`} {
		f.provider = "aws = { " + elsewhere + " }"
		f.release(cluster)
		f.fails("destroy", "this resource is on EKS cluster NS in account 123456789012, region ap-northeast-1")
		f.fails("destroy -refresh=false", "this resource is on EKS cluster NS")
	}
	f.provider = ""
	f.release(cluster)
	f.check(env.AWS.DeleteCluster(testenv.Region, f.ns))
	f.plans("no longer exists", "1 to add")
	f.succeeds("destroy -refresh=false", "1 destroyed")
}
