package cluster_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// configMap configures one ConfigMap through capt_manifests.
func configMap(f *fixture.Fixture, attributes ...string) {
	f.Helper()
	f.Config(`resource "capt_manifests" "this" {
		yaml = "{apiVersion: v1, kind: ConfigMap, metadata: {name: one, namespace: NS}}"
		%s
	}`, strings.Join(attributes, "\n"))
}

func TestEveryWayIntoACluster(t *testing.T) {
	f := fixture.New(t)
	f.AddEKSCluster()
	pair := fixture.Env.CA.Issue("admin")
	kubeconfig := f.Cluster.KubeconfigFor(f.Cluster.URL, f.Cluster.Token)
	host := fmt.Sprintf("host = %q, ca_certificate = %q, ", f.Cluster.URL, base64.StdEncoding.EncodeToString([]byte(fixture.Env.CA.PEM)))
	f.Kubectl("create secret generic way-in --from-file=value=" + f.Cluster.Kubeconfig)
	var resources string
	for name, way := range map[string]string{
		"text":        fmt.Sprintf(`kubeconfig = %q, context = "test"`, "\ufeff"+strings.ReplaceAll(kubeconfig, "\n", "\r\n")),
		"token":       fmt.Sprintf("%stoken = %q", host, f.Cluster.Token+"\n"),
		"certificate": fmt.Sprintf("%sclient_certificate = %q, client_key = %q", host, pair.Certificate, pair.Key),
		"exec": fmt.Sprintf(`%sexec = { command = "printenv", args = ["ANSWER"], env = { ANSWER = jsonencode({`+
			`apiVersion = "client.authentication.k8s.io/v1beta1", kind = "ExecCredential", status = { token = %q } }) } }`, host, f.Cluster.Token),
		"eks":      `eks = { name = "NS" }`,
		"eks-host": host + `eks = { name = "NS" }`,
		"eks-role": `eks = { name = "NS", role_arn = "arn:aws:iam::123456789012:role/admin" }`,
		"secret":   `secret = { name = "way-in", namespace = "NS" }`,
	} {
		resources += fmt.Sprintf("resource \"capt_manifests\" %q {\ncluster = { %s }\nyaml = \"{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s, namespace: NS}}\"\n}\n", name, way)
	}
	f.Config("%s", strings.ReplaceAll(resources, `\ufeff`, `\uFEFF`))
	f.Settles("8 added")
	f.Succeeds("destroy", "8 destroyed")
	f.Exists("!configmaps")
}

func TestClusterFallsBackToTheEnvironmentOnly(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Provider = ""
	f.Write("../home/.kube/config", f.Cluster.KubeconfigFor(f.Cluster.URL, f.Cluster.Token))
	f.AddEnv("KUBECONFIG=" + f.Cluster.Kubeconfig)
	configMap(f)
	f.Fails("apply", "no cluster is configured")
	f.AddEnv("KUBE_CONFIG_PATH=~/.kube/config", "KUBE_CTX=other")
	f.Fails("apply", `the kubeconfig has no context "other"`)
	f.AddEnv("KUBE_CTX=test")
	f.Settles()
}

func TestBadClusterIsRefused(t *testing.T) {
	f := fixture.New(t)
	for way, message := range map[string]string{
		``: "no way into the cluster is given",
		`in_cluster = true, eks = { name = "a" }`:        "eks and in_cluster are different ways",
		`host = "https://a", ca_certificate = "garbage"`: "cluster.ca_certificate: this is not a certificate",
		`kubeconfig_path = "a", token = "b"`:             "cluster.token: kubeconfig_path brings its own credentials",
		`kubeconfig = "users: ${"hid"}den"`:              "cluster.kubeconfig: this is not a kubeconfig",
	} {
		configMap(f, "cluster = { "+way+" }")
		f.Fails("plan", message, "!hidden")
	}
	configMap(f, "cluster = { in_cluster = true }")
	f.Fails("apply", "works only inside a pod")
}

func TestPlanNeedsNoCluster(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.Provider = "cluster = { kubeconfig_path = terraform_data.cluster.output }"
	f.WriteChart("chart", fixture.Env.AppChart())
	for _, generation := range []int{1, 2} {
		f.Write("cluster.tf", fmt.Sprintf("resource \"terraform_data\" \"cluster\" {\ninput = %q\ntriggers_replace = %d\n}", f.Cluster.Kubeconfig, generation))
		f.Release()
		f.Settles()
	}
	f.Equal(f.Revisions(), "1:deployed")
}

func TestRotatedTokenCanBeApplied(t *testing.T) {
	f := fixture.New(t)
	f.Kubectl("create clusterrolebinding NS --clusterrole=cluster-admin --serviceaccount=NS:old")
	f.Kubectl("create serviceaccount old")
	with := func(token string) string {
		return fmt.Sprintf("cluster = { host = %q, ca_certificate = %q, token = %q }", f.Cluster.URL, fixture.Env.CA.PEM, token)
	}
	old := f.Kubectl("create token old")
	f.Install(nil, with(old))
	f.Kubectl("delete serviceaccount old")
	f.Eventually("the token's end", func() bool { _, err := f.Try(testenv.Kubectl, "", "get pods --token="+old); return err != nil })
	f.Fails("plan", "Error: Helm release NS/app: the cluster rejects the credentials")
	f.Release(with(f.Cluster.Token))
	f.Settles()
	f.Equal(f.Revisions(), "1:deployed")
}

func TestEKSTokenIsRenewedDuringAnApply(t *testing.T) {
	const life = 4 * time.Second
	f := fixture.NewWith(t, testenv.Terraform)
	f.AddEKSCluster()
	fixture.Env.AWS.ShortenTokens(f.NS, life)
	resume := f.Cluster.StandIn.Hold(f.NS)
	f.WriteChart("chart", fixture.Env.AppChart())
	f.Release(`cluster = { eks = { name = "NS" } }`)
	apply := f.Start("apply")
	f.WaitFor("deployment/app", ".metadata.uid")
	time.Sleep(2 * life)
	resume()
	f.Ended(apply, 0)
	f.AddEnv("AWS_SECRET_ACCESS_KEY=wrong")
	f.Fails("plan", "Unauthorized")
}

func TestEKSClusterIsGoneOnlyWhereItWasSeen(t *testing.T) {
	f := fixture.New(t)
	f.AddEKSCluster()
	const cluster = `cluster = { eks = { name = "NS" } }`
	f.Install(nil, cluster)
	for _, elsewhere := range []string{`region = "eu-west-1"`, `role_arn = "arn:aws:iam::999999999999:role/other"`} {
		f.Provider = "aws = { " + elsewhere + " }"
		f.Release(cluster)
		f.Fails("destroy", "this resource is on EKS cluster NS in account 123456789012, region ap-northeast-1")
		f.Fails("destroy -refresh=false", "this resource is on EKS cluster NS")
	}
	f.Provider = ""
	f.Release(cluster)
	f.Check(fixture.Env.AWS.DeleteCluster(testenv.Region, f.NS))
	f.Plans("no longer exists", "1 to add")
	f.Succeeds("destroy -refresh=false", "1 destroyed")
}
