package acceptance

import (
	"fmt"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func (f *fixture) moment(output string) time.Time {
	parsed, err := time.Parse(time.RFC3339, f.output(output))
	f.check(err)
	return parsed
}

func TestKubeconfigAuthForms(t *testing.T) {
	f := newFixture(t)
	f.addEKSCluster()
	f.kubectl("create serviceaccount robot")
	pair := env.CA.Issue("by-certificate")
	server := fmt.Sprintf("endpoint = %q\nca_certificate = %q", f.cluster.URL, env.CA.PEM)
	answer := fmt.Sprintf(`{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": %q}}`, f.cluster.Token)
	for _, form := range []struct{ user, auth, server string }{
		{"admin", fmt.Sprintf("token = %q", f.cluster.Token), server},
		{"by-certificate", fmt.Sprintf("client_certificate = %q, client_key = %q", pair.Certificate, pair.Key), server},
		{"admin", fmt.Sprintf(`exec = { command = "printenv", args = ["ANSWER"], env = { ANSWER = %q } }`, answer), server},
		{"aws:AKIA", "eks = {}", ""},
		{"aws:ASIA", `eks = { role_arn = "arn:aws:iam::123456789012:role/admin" }`, ""},
		{"system:serviceaccount:NS:robot", `service_account = { name = "robot", namespace = "NS", ttl = "100h" }`, ""},
	} {
		f.kubeconfig("auth = { "+form.auth+" }", form.server)
		f.settles("!k8s-aws-v1", "!PRIVATE KEY", "!"+f.cluster.Token)
		f.has(f.whoIs(f.output("kubeconfig")), form.user)
	}
	f.equal(f.moment("expires_at").Sub(f.moment("issued_at")).Round(time.Hour).String(), "24h0m0s")
	f.kubectl("delete serviceaccount robot")
	f.kubectl("create serviceaccount robot")
	f.settles("was deleted, which revoked the token")

	f.kubeconfig(`auth = { eks = { mode = "exec" } }`)
	f.settles()
	f.has(f.output("kubeconfig"), "command: aws", "- --region - ap-northeast-1 - --cluster-name - NS")
}

func TestKubeconfigRenewsItself(t *testing.T) {
	oneCLI(t, testenv.Terraform15, func(t *testing.T, cli testenv.Tool) {
		f := newFixtureWith(t, cli)
		f.addEKSCluster()
		f.kubeconfig("auth = { eks = {} }", `renew_before = "13m58s"`)
		f.succeeds("apply")
		time.Sleep(2 * time.Second)
		f.exits(2, "plan -detailed-exitcode -out=saved")
		time.Sleep(time.Second)
		planned := time.Now().Truncate(time.Second)
		f.succeeds("apply saved")
		if f.moment("issued_at").Before(planned) {
			t.Fatal("the token is older than the apply")
		}
		f.kubeconfig("auth = { eks = {} }")
		f.settles()
		f.check(env.AWS.MoveCluster(testenv.Region, f.ns, "https://127.0.0.1:1"))
		f.settles("the endpoint is now https://127.0.0.1:1")
		f.check(env.AWS.DeleteCluster(testenv.Region, f.ns))
		f.succeeds("destroy")
	})
}

func TestKubeconfigSecret(t *testing.T) {
	f := newFixture(t)
	const plain = "endpoint = \"https://cluster.example\"\nauth = { token = \"a-token\" }"
	f.kubeconfig(plain, `secret = { namespace = "NS" }`)
	f.settles()
	f.equal(f.get("secret/NS-kubeconfig -o=name", `.type} {.metadata.labels.cluster\.x-k8s\.io/cluster-name`), "cluster.x-k8s.io/secret NS")
	f.patch("secret/NS-kubeconfig", `{"stringData": {"value": "edited"}}`)
	f.settles("Secret NS/NS-kubeconfig differs at /data/value")
	f.kubectl("delete secret NS-kubeconfig")
	f.settles("Secret NS/NS-kubeconfig is missing")

	f.kubectl("create secret generic theirs --from-literal=value=theirs")
	f.kubeconfig(plain, `secret = { namespace = "NS", name = "theirs" }`)
	f.fails("apply", "Secret NS/theirs already exists and was not made by this resource")
	f.kubeconfig(plain, `secret = { namespace = "NS", name = "theirs", take_ownership = true }`)
	f.settles()
	f.exists("!secret/NS-kubeconfig")
	f.kubeconfig(plain, `secret = { namespace = "NS", name = "theirs" }`, protect)
	f.settles()
	f.fails("destroy", `deletion_policy is "protect"`)
	f.kubeconfig(plain, `secret = { namespace = "NS", name = "theirs" }`)
	f.settles()
	f.succeeds("destroy")
	f.exists("!secret/theirs")
}

func TestKubeconfigRefusesBadInput(t *testing.T) {
	f := newFixture(t)
	const endpoint = "endpoint = \"https://cluster.example\"\n"
	for attributes, message := range map[string]string{
		"endpoint = \"cluster.example\"\nauth = { token = \"a\" }":           "endpoint: this is not a URL",
		endpoint + "ca_certificate = \"aGVsbG8=\"\nauth = { token = \"a\" }": "ca_certificate: this is not a certificate",
		endpoint + `auth = { token = "a", eks = {} }`:                        "auth: 2 credentials are given",
		`auth = { token = "a" }`:                                             "endpoint: it can only be looked up",
		`auth = { service_account = { name = "a", ttl = "1m" } }`:            "auth.service_account.ttl",
		endpoint + fmt.Sprintf("auth = {\nclient_certificate = %q\nclient_key = %q\n}", env.CA.Issue("a").Certificate, env.CA.Issue("b").Key): "this is not the key of client_certificate",
	} {
		f.kubeconfig(attributes)
		f.fails("validate", message, "!PRIVATE KEY")
	}
}

func TestEphemeralKubeconfig(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.addEKSCluster()
	f.config(`ephemeral "capt_kubeconfig" "this" {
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
	f.settles()
	f.exists("configmap/one")
	f.has(f.read("terraform.tfstate"), "!k8s-aws-v1")
}
