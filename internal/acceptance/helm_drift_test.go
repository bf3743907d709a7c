package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestHelmCorrectsDrift(t *testing.T) {
	f := newFixture(t)
	f.install([]string{"crds/widget.yaml", widgetCRD, "templates/widget.yaml", widget}, `set_sensitive = [{ name = "password", value = "correct-horse" }]`)
	f.patch("configmap/app", `{"data": {"greeting": "edited"}}`)
	f.patch("secret/app", `{"stringData": {"password": "battery-staple"}}`)
	f.patch("service/app", `{"spec": {"selector": {"extra": "key"}}}`)
	f.patch("widgets.NS.example.test/one", `{"spec": {"size": 2}}`)
	f.kubectl("delete clusterrole NS-app")
	f.plans("ConfigMap NS/app differs at /data/greeting", "Secret NS/app differs at /data/password", "Service NS/app differs at /spec/selector/extra",
		"Widget NS/one differs at /spec/size", "ClusterRole NS-app is missing", "!correct-horse", "!battery", "!Y29ycmVjdC1ob3Jz")
	f.settles()
	f.equal(f.get("configmap/app", ".data.greeting"), "hello")
	f.equal(f.revisions(), "1:deployed")

	f.kubectl("delete crd widgets.NS.example.test")
	f.settles()
	f.exists("widgets.NS.example.test/one")
}

func TestHelmCorrectsTheCLIAndLocalEdits(t *testing.T) {
	f := newFixture(t)
	f.install(nil)
	f.helm("upgrade app --set greeting=cli", f.project.Dir+"/chart")
	f.plans("revision 2 (chart version 1.0.0) is not the one that was last applied")
	f.settles()
	f.equal(f.get("configmap/app", ".data.greeting"), "hello")

	f.write("chart/values.yaml", "greeting: edited\nreplicas: 1\npassword: x\n")
	f.plans("chart_digest")
	f.settles()
	f.helm("rollback app 1")
	f.plans("revision 5")
	f.settles()
	f.equal(f.get("configmap/app", ".data.greeting"), "edited")

	f.kubectl("delete secret -l owner=helm")
	uid := f.get("deployment/app", ".metadata.uid")
	f.settles()
	f.equal(f.get("deployment/app", ".metadata.uid"), uid)
}

func TestHelmRefreshesACrowdedNamespace(t *testing.T) {
	f := newFixture(t)
	var searches atomic.Int64
	f.useProxy().Watch(func(r *http.Request) {
		if query := r.URL.Query(); query.Has("labelSelector") && !query.Has("fieldSelector") {
			searches.Add(1)
		}
	})
	const count, configMap = 16, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}}\n"
	everyReleasePlans := func(fault string) {
		f.Helper()
		f.equal(fmt.Sprint(strings.Count(f.plans(), fault)), fmt.Sprint(count))
	}
	f.writeChart("chart", onlyTemplate(configMap))
	f.config("resource \"capt_helm_release_safe\" \"app\" {\ncount = %d\nname = \"r${count.index}\"\nnamespace = \"NS\"\nchart = \"./chart\"\n}", count)
	f.succeeds("apply")
	f.costsAtMost(count/2, &searches, f.quiet)

	f.writeChart("chart", onlyTemplate(configMap+"data: {not a key: x}\n"))
	f.fails("apply")
	f.writeChart("chart", onlyTemplate(configMap))
	everyReleasePlans(`"revision 2 is failed" -> null`)
	f.settles()
	f.kubectl("delete secret -l owner=helm")
	everyReleasePlans(`"the release record is gone" -> null`)
}

const untidy = `apiVersion: v1
kind: Secret
metadata:
  name: random
  creationTimestamp: null
  annotations:
data:
  token: {{ randAlphaNum 20 | b64enc }}
  ca: {{ (genCA "ca" 1).Cert | b64enc }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: untidy, namespace: NS}
spec:
  selector: {matchLabels: {app: untidy}}
  unknownField: dropped
  template:
    metadata: {labels: {app: untidy}}
    spec:
      hostNetwork: false
      tolerations: []
      containers:
        - {name: app, image: registry.invalid/app, env: [{name: A, value: ""}, {name: A, value: ""}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: NS-aggregated, namespace: NS}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {app.kubernetes.io/managed-by: Helm}}]}
rules: []
`

func TestHelmSeesNoFalseDrift(t *testing.T) {
	f := newFixture(t)
	f.install([]string{"templates/untidy.yaml", untidy}, `drift = { ignore = [{ kind = "deployment", name = "app", paths = ["/spec/replicas"] }] }`)
	f.kubectl("scale deployment/app --replicas=3")
	f.kubectl("label configmap/app theirs=yes")
	f.kubectl("patch deployment/app -p", `{"spec": {"template": {"spec": {"containers": [{"name": "sidecar", "image": "registry.invalid/sidecar"}]}}}}`)
	f.quiet()

	f.kubectl("set image deployment/app deployment/untidy app=registry.invalid/other")
	f.plans("Deployment NS/app differs at /spec/template/spec/containers/", "Deployment NS/untidy differs at", "!/spec/replicas")
	f.settles()
	f.equal(f.get("deployment/app", ".spec.replicas"), "3")
	f.has(f.get("deployment/app", "..containers[*].image"), "registry.invalid/sidecar", "registry.invalid/app:1")
}

func TestHelmDriftModes(t *testing.T) {
	f := newFixture(t)
	f.install(nil, `drift = { mode = "warn" }`)
	f.kubectl("delete configmap/app")
	f.exits(0, "plan -detailed-exitcode", "Warning: Helm release NS/app: drifted: ConfigMap NS/app is missing")
	f.release(`drift = { mode = "off" }`)
	f.settles()
	f.exists("!configmap/app")
}

func TestHelmEmptyPlanReadsEachObjectOnce(t *testing.T) {
	f := newFixture(t)
	proxy := f.useProxy()
	f.install(nil)
	proxy.Requests.Store(0)
	f.quiet()
	// Three for discovery and the cluster's id, which all releases share, one for the record, and one for each object.
	if got := proxy.Requests.Load(); got != 3+1+6 {
		t.Fatalf("the plan made %d requests", got)
	}
}

func TestHelmKeepsSecretsOutOfPlansAndLogs(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.setenv("TF_LOG_PROVIDER=TRACE")
	f.writeChart("chart", env.AppChart().With("templates/NOTES.txt", "Log in with {{ .Values.password }} and {{ .Values.greeting }}",
		"templates/bad.yaml", "{{ if .Values.bad }}{{ fail (print .Values.greeting .Values.password) }}{{ end }}"))
	secrets := []string{`values = [sensitive("password: correct-horse")]`, `set_sensitive = [{ name = "greeting", value = "battery-staple" }]`}
	hidden := []string{"!correct-horse", "!battery-staple"}
	// Terraform quotes the configuration's first line in a diagnostic, and no other.
	f.release(secrets...)
	f.succeeds("apply", hidden...)
	f.release(append(secrets, `set = [{ name = "bad", value = "true" }]`)...)
	f.fails("apply", append(hidden, "(sensitive value)(sensitive value)")...)
	f.succeeds("destroy", hidden...)
}

func TestHelmUpgradesCRDs(t *testing.T) {
	f := newFixture(t)
	description := func() string { return f.get("crd/widgets.NS.example.test", "..openAPIV3Schema.description") }
	f.install([]string{"crds/widget.yaml", widgetCRD}, "skip_crds = true")
	f.exists("!crd/widgets.NS.example.test")
	f.install(nil, "upgrade_crds = false")
	f.install([]string{"crds/widget.yaml", strings.Replace(widgetCRD, "first", "second", 1)}, "upgrade_crds = false")
	f.equal(description(), "first")
	f.install(nil)
	f.succeeds("destroy")
	f.equal(description(), "second")
}
