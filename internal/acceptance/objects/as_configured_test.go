package objects_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// These tests hold the provider to one law: what is configured is what is written, or the run fails and says why.

func TestSettingIsWrittenWholeOrNotAtAll(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.WriteChart("chart", fixture.Env.AppChart())
	f.Release(`set_sensitive = [{ name = "password", value = "ab,c=d" }]`)
	f.WarnsThenFails("set_sensitive[0]", "verbatim", "!ab,c")
	f.Exists("!secret/app")
	f.Release(`set_sensitive = [{ name = "password", value = "ab,c=d", type = "verbatim" }]`, `values = ["greeting: one\nreplicas: 0\n---\ngreeting: two"]`)
	f.Settles()
	f.Equal(f.SecretKey("app", "password"), "ab,c=d")
	f.Equal(f.Get("configmap/app", ".data.greeting")+" "+f.Get("deployment/app", ".spec.replicas"), "two 0")
}

func TestEditOfAnIgnoredFieldIsWritten(t *testing.T) {
	fixture.EachKind(t, []fixture.Kind{fixture.ReleaseKind, fixture.ManifestsKind, fixture.ObjectKind}, fixture.InProcess, func(f *fixture.Fixture, k fixture.Kind) {
		const ignore = `drift = { ignore = [{ paths = ["/data/greeting"] }] }`
		f.Blocks(k.Block("this", "first", ignore))
		f.Succeeds("apply")
		f.Patch(k.Object, `{"data": {"greeting": "theirs"}}`)
		f.Quiet()
		f.Blocks(k.Block("this", "second", ignore))
		f.Settles()
		f.Shows(k, "second")
	})
}

func TestEditOfAnIgnoredFieldInAFileIsWritten(t *testing.T) {
	f := fixture.New(t)
	configure := func(data string) {
		f.Write("one.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {"+data+"}}")
		f.FromDisk(`files = ["./one.yaml"]`, `drift = { ignore = [{ paths = ["/data/key"] }] }`)
	}
	configure("key: first")
	f.Succeeds("apply")
	f.Patch("configmap/one", `{"data": {"key": "theirs"}}`)
	configure("key: first, other: new")
	f.Settles()
	f.Equal(f.Get("configmap/one", ".data.key"), "theirs")
	configure("key: second")
	f.Settles()
	f.Equal(f.Get("configmap/one", ".data.key"), "second")
}

func TestAbsentWriteOnlyValuesAreKept(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform)
	f.Install(nil, `values_wo = "password: `+fixture.PlainCanary+`"`, "values_wo_revision = 1")
	for _, attributes := range []string{
		"values_wo_revision = 1\nvalues = [\"greeting: one\"]",
		"reuse_values = true\nvalues = [\"greeting: two\"]",
		"reuse_values = true\nvalues = [\"greeting: three\"]",
	} {
		f.Release(attributes)
		f.Tells(0, "apply")
		f.Equal(f.SecretKey("app", "password"), fixture.PlainCanary)
		f.HasNoCanary(f.Read("terraform.tfstate"))
	}
}

func TestNextLineCharacterIsStored(t *testing.T) {
	fixture.EachKind(t, []fixture.Kind{fixture.ReleaseKind, fixture.ManifestsKind, fixture.ObjectKind}, fixture.InProcess, func(f *fixture.Fixture, k fixture.Kind) {
		f.Blocks(k.Block("this", `a\u0085b`))
		f.Settles()
		f.Shows(k, "a\u0085b")
	})
}

func TestHoldersOfANamespaceMustAgree(t *testing.T) {
	f := fixture.New(t)
	labelled := func(label, team string) string {
		return fixture.ManifestsBlock(label, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: NS-own, labels: {team: %s}}}", team))
	}
	const refusal = `gets another value for label "team"`
	f.Blocks(labelled("a", "red"), labelled("b", "blue"))
	f.Fails("plan", refusal)
	for _, team := range []string{"red", "green"} {
		f.Blocks(labelled("a", team), labelled("b", team))
		f.Settles()
	}
	second := f.Another()
	second.Blocks(labelled("c", "blue"))
	second.Fails("apply", refusal)
	f.Equal(f.Get("namespace/NS-own", ".metadata.labels.team"), "green")
}

func TestEmptyExportInADNSRecordDoesNotStopADestroy(t *testing.T) {
	t.Parallel()
	for _, wait := range []string{"wait = false", "timeout = 1"} {
		t.Run(strings.Fields(wait)[0], func(t *testing.T) {
			f := fixture.NewWith(t, testenv.Terraform)
			f.Provider += "\ndns = { " + f.RFC2136(f.BIND().Address) + " }"
			f.Write("service.tf", fixture.CoreObject("lb", "Service", `name = "lb"`, wait,
				`body = { spec = { type = "LoadBalancer", ports = [{ port = 80 }] } }`, `exports = { ip = ".status.loadBalancer.ingress[0].ip" }`))
			f.Record("NS.example.test", "A", "rdata = [capt_object.lb.exported.ip]")
			f.Log(f.Start("apply").Wait().Output)
			f.Exists("service/lb")
			f.Succeeds("destroy")
			f.Exists("!service/lb")
		})
	}
}
