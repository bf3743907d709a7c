package helm_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

func TestHelmCorrectsDrift(t *testing.T) {
	f := fixture.New(t)
	f.Install([]string{"crds/widget.yaml", fixture.WidgetCRD, "templates/widget.yaml", fixture.Widget}, `set_sensitive = [{ name = "password", value = "correct-horse" }]`)
	f.Patch("configmap/app", `{"data": {"greeting": "edited"}}`)
	f.Patch("secret/app", `{"stringData": {"password": "battery-staple"}}`)
	f.Patch("service/app", `{"spec": {"selector": {"extra": "key"}}}`)
	f.Patch("widgets.NS.example.test/one", `{"spec": {"size": 2}}`)
	f.Kubectl("delete clusterrole NS-app")
	f.Plans("ConfigMap NS/app differs at /data/greeting", "Secret NS/app differs at /data/password", "Service NS/app differs at /spec/selector/extra",
		"Widget NS/one differs at /spec/size", "ClusterRole NS-app is missing", "!correct-horse", "!battery", "!Y29ycmVjdC1ob3Jz")
	f.Settles()
	f.Equal(f.Get("configmap/app", ".data.greeting"), "hello")
	f.Equal(f.Revisions(), "1:deployed")

	f.Kubectl("delete crd widgets.NS.example.test")
	f.Settles()
	f.Exists("widgets.NS.example.test/one")
}

func TestHelmCorrectsTheCLIAndLocalEdits(t *testing.T) {
	f := fixture.New(t)
	f.Install(nil)
	f.Helm("upgrade app --set greeting=cli", f.Project.Dir+"/chart")
	f.Plans("revision 2 (chart version 1.0.0) is not the one that was last applied")
	f.Settles()
	f.Equal(f.Get("configmap/app", ".data.greeting"), "hello")

	f.Write("chart/values.yaml", "greeting: edited\nreplicas: 1\npassword: x\n")
	f.Plans("chart_digest")
	f.Settles()
	f.Helm("rollback app 1")
	f.Plans("revision 5")
	f.Settles()
	f.Equal(f.Get("configmap/app", ".data.greeting"), "edited")

	f.Kubectl("delete secret -l owner=helm")
	uid := f.Get("deployment/app", ".metadata.uid")
	f.Settles()
	f.Equal(f.Get("deployment/app", ".metadata.uid"), uid)
}

func TestHelmRefreshesACrowdedNamespace(t *testing.T) {
	f := fixture.New(t)
	var searches atomic.Int64
	f.UseProxy().Watch(func(r *http.Request) {
		if query := r.URL.Query(); query.Has("labelSelector") && !query.Has("fieldSelector") {
			searches.Add(1)
		}
	})
	const count, configMap = 16, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}}\n"
	everyReleasePlans := func(fault string) {
		f.Helper()
		f.Equal(fmt.Sprint(strings.Count(f.Plans(), fault)), fmt.Sprint(count))
	}
	f.WriteChart("chart", fixture.OnlyTemplate(configMap))
	f.Config("resource \"capt_helm_release_safe\" \"app\" {\ncount = %d\nname = \"r${count.index}\"\nnamespace = \"NS\"\nchart = \"./chart\"\n}", count)
	f.Succeeds("apply")
	f.CostsAtMost(count/2, &searches, f.Quiet)

	f.WriteChart("chart", fixture.OnlyTemplate(configMap+"data: {not a key: x}\n"))
	f.Fails("apply")
	f.WriteChart("chart", fixture.OnlyTemplate(configMap))
	everyReleasePlans(`"revision 2 is failed" -> null`)
	f.Settles()
	f.Kubectl("delete secret -l owner=helm")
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
	f := fixture.New(t)
	f.Install([]string{"templates/untidy.yaml", untidy}, `drift = { ignore = [{ kind = "deployment", name = "app", paths = ["/spec/replicas"] }] }`)
	f.Kubectl("scale deployment/app --replicas=3")
	f.Kubectl("label configmap/app theirs=yes")
	f.Kubectl("patch deployment/app -p", `{"spec": {"template": {"spec": {"containers": [{"name": "sidecar", "image": "registry.invalid/sidecar"}]}}}}`)
	f.Quiet()

	f.Kubectl("set image deployment/app deployment/untidy app=registry.invalid/other")
	f.Plans("Deployment NS/app differs at /spec/template/spec/containers/", "Deployment NS/untidy differs at", "!/spec/replicas")
	f.Settles()
	f.Equal(f.Get("deployment/app", ".spec.replicas"), "3")
	f.Has(f.Get("deployment/app", "..containers[*].image"), "registry.invalid/sidecar", "registry.invalid/app:1")
}

func TestHelmDriftModes(t *testing.T) {
	f := fixture.New(t)
	f.Install(nil, `drift = { mode = "warn" }`)
	f.Kubectl("delete configmap/app")
	f.Exits(0, "plan -detailed-exitcode", "Warning: Helm release NS/app: drifted: ConfigMap NS/app is missing")
	f.Release(`drift = { mode = "off" }`)
	f.Settles()
	f.Exists("!configmap/app")
}

func TestHelmEmptyPlanReadsEachObjectOnce(t *testing.T) {
	f := fixture.New(t)
	proxy := f.UseProxy()
	f.Install(nil)
	proxy.Requests.Store(0)
	f.Quiet()
	// Three for discovery and the cluster's id, which all releases share, one for the record, and one for each object.
	if got := proxy.Requests.Load(); got != 3+1+6 {
		t.Fatalf("the plan made %d requests", got)
	}
}

func TestHelmKeepsSecretsOutOfPlansAndLogs(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.AddEnv("TF_LOG_PROVIDER=TRACE")
	f.WriteChart("chart", fixture.Env.AppChart().With("templates/NOTES.txt", "Log in with {{ .Values.password }} and {{ .Values.greeting }}",
		"templates/bad.yaml", "{{ if .Values.bad }}{{ fail (print .Values.greeting .Values.password) }}{{ end }}"))
	secrets := []string{`values = [sensitive("password: correct-horse")]`, `set_sensitive = [{ name = "greeting", value = "battery-staple" }]`}
	hidden := []string{"!correct-horse", "!battery-staple"}
	// Terraform quotes the configuration's first line in a diagnostic, and no other.
	f.Release(secrets...)
	f.Succeeds("apply", hidden...)
	f.Release(append(secrets, `set = [{ name = "bad", value = "true" }]`)...)
	f.Fails("apply", append(hidden, "(sensitive value)(sensitive value)")...)
	f.Succeeds("destroy", hidden...)
}

func TestHelmUpgradesCRDs(t *testing.T) {
	f := fixture.New(t)
	description := func() string { return f.Get("crd/widgets.NS.example.test", "..openAPIV3Schema.description") }
	f.Install([]string{"crds/widget.yaml", fixture.WidgetCRD}, "skip_crds = true")
	f.Exists("!crd/widgets.NS.example.test")
	f.Install(nil, "upgrade_crds = false")
	f.Install([]string{"crds/widget.yaml", strings.Replace(fixture.WidgetCRD, "first", "second", 1)}, "upgrade_crds = false")
	f.Equal(description(), "first")
	f.Install(nil)
	f.Succeeds("destroy")
	f.Equal(description(), "second")
}
