package cluster_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func moment(f *fixture.Fixture, output string) time.Time {
	parsed, err := time.Parse(time.RFC3339, f.OutputValue(output))
	f.Check(err)
	return parsed
}

func TestKubeconfigAuthForms(t *testing.T) {
	f := fixture.New(t)
	f.AddEKSCluster()
	f.Kubectl("create serviceaccount robot")
	pair := fixture.Env.CA.Issue("by-certificate")
	server := fmt.Sprintf("endpoint = %q\nca_certificate = %q", f.Cluster.URL, fixture.Env.CA.PEM)
	answer := fmt.Sprintf(`{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": %q}}`, f.Cluster.Token)
	for _, form := range []struct{ user, auth, server string }{
		{"admin", fmt.Sprintf("token = %q", f.Cluster.Token), server},
		{"by-certificate", fmt.Sprintf("client_certificate = %q, client_key = %q", pair.Certificate, pair.Key), server},
		{"admin", fmt.Sprintf(`exec = { command = "printenv", args = ["ANSWER"], env = { ANSWER = %q } }`, answer), server},
		{"aws:AKIA", "eks = {}", ""},
		{"aws:ASIA", `eks = { role_arn = "arn:aws:iam::123456789012:role/admin" }`, ""},
		{"system:serviceaccount:NS:robot", `service_account = { name = "robot", namespace = "NS", ttl = "100h" }`, ""},
	} {
		f.Kubeconfig("auth = { "+form.auth+" }", form.server)
		f.Settles("!k8s-aws-v1", "!PRIVATE KEY", "!"+f.Cluster.Token)
		f.Has(f.WhoIs(f.OutputValue("kubeconfig")), form.user)
	}
	f.Equal(moment(f, "expires_at").Sub(moment(f, "issued_at")).Round(time.Hour).String(), "24h0m0s")
	f.Kubectl("delete serviceaccount robot")
	f.Kubectl("create serviceaccount robot")
	f.Settles("was deleted, which revoked the token")

	f.Kubeconfig(`auth = { eks = { mode = "exec" } }`)
	f.Settles()
	f.Has(f.OutputValue("kubeconfig"), "command: aws", "- --region - ap-northeast-1 - --cluster-name - NS")
}

func TestKubeconfigRenewsItself(t *testing.T) {
	fixture.OneCLI(t, testenv.Terraform15, func(t *testing.T, cli testenv.Tool) {
		f := fixture.NewWith(t, cli)
		f.AddEKSCluster()
		f.Kubeconfig("auth = { eks = {} }", `renew_before = "13m58s"`)
		f.Succeeds("apply")
		time.Sleep(2 * time.Second)
		f.Exits(2, "plan -detailed-exitcode -out=saved")
		time.Sleep(time.Second)
		planned := time.Now().Truncate(time.Second)
		f.Succeeds("apply saved")
		if moment(f, "issued_at").Before(planned) {
			t.Fatal("the token is older than the apply")
		}
		f.Kubeconfig("auth = { eks = {} }")
		f.Settles()
		f.Check(fixture.Env.AWS.MoveCluster(testenv.Region, f.NS, "https://127.0.0.1:1"))
		f.Settles("the endpoint is now https://127.0.0.1:1")
		f.Check(fixture.Env.AWS.DeleteCluster(testenv.Region, f.NS))
		f.Succeeds("destroy")
	})
}

func TestKubeconfigSecret(t *testing.T) {
	f := fixture.New(t)
	const plain = "endpoint = \"https://cluster.example\"\nauth = { token = \"a-token\" }"
	f.Kubeconfig(plain, `secret = { namespace = "NS" }`)
	f.Settles()
	f.Equal(f.Get("secret/NS-kubeconfig -o=name", `.type} {.metadata.labels.cluster\.x-k8s\.io/cluster-name`), "cluster.x-k8s.io/secret NS")
	f.Patch("secret/NS-kubeconfig", `{"stringData": {"value": "edited"}}`)
	f.Settles("Secret NS/NS-kubeconfig differs at /data/value")
	f.Kubectl("delete secret NS-kubeconfig")
	f.Settles("Secret NS/NS-kubeconfig is missing")

	f.Kubectl("create secret generic theirs --from-literal=value=theirs")
	f.Kubeconfig(plain, `secret = { namespace = "NS", name = "theirs" }`)
	f.Fails("apply", "Secret NS/theirs already exists and was not made by this resource")
	f.Kubeconfig(plain, `secret = { namespace = "NS", name = "theirs", take_ownership = true }`)
	f.Settles()
	f.Exists("!secret/NS-kubeconfig")
	f.Kubeconfig(plain, `secret = { namespace = "NS", name = "theirs" }`, fixture.Protect)
	f.Settles()
	f.Fails("destroy", `deletion_policy is "protect"`)
	f.Kubeconfig(plain, `secret = { namespace = "NS", name = "theirs" }`)
	f.Settles()
	f.Succeeds("destroy")
	f.Exists("!secret/theirs")
}

func TestKubeconfigRefusesBadInput(t *testing.T) {
	f := fixture.New(t)
	const endpoint = "endpoint = \"https://cluster.example\"\n"
	for attributes, message := range map[string]string{
		"endpoint = \"cluster.example\"\nauth = { token = \"a\" }":           "endpoint: this is not a URL",
		endpoint + "ca_certificate = \"aGVsbG8=\"\nauth = { token = \"a\" }": "ca_certificate: this is not a certificate",
		endpoint + `auth = { token = "a", eks = {} }`:                        "auth: 2 credentials are given",
		`auth = { token = "a" }`:                                             "endpoint: it can only be looked up",
		`auth = { service_account = { name = "a", ttl = "1m" } }`:            "auth.service_account.ttl",
		endpoint + fmt.Sprintf("auth = {\nclient_certificate = %q\nclient_key = %q\n}", fixture.Env.CA.Issue("a").Certificate, fixture.Env.CA.Issue("b").Key): "this is not the key of client_certificate",
	} {
		f.Kubeconfig(attributes)
		f.Fails("validate", message, "!PRIVATE KEY")
	}
}

func TestEphemeralKubeconfig(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.AddEKSCluster()
	f.Config(`ephemeral "capt_kubeconfig" "this" {
		cluster_name = "NS"
		auth         = { eks = {} }
	}
	provider "capt" {
		alias   = "workload"
		cluster = { kubeconfig = ephemeral.capt_kubeconfig.this.kubeconfig }
	}
	resource "capt_manifests" "this" {
		provider = capt.workload
		yaml     = "{apiVersion: v1, kind: ConfigMap, metadata: {name: one, namespace: NS}}"
	}`)
	f.Settles()
	f.Exists("configmap/one")
	f.Has(f.Read("terraform.tfstate"), "!k8s-aws-v1")
}
