package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

// These tests hold the provider to one law: what is configured is what is written, or the run fails and says why.

func TestSettingIsWrittenWholeOrNotAtAll(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.writeChart("chart", env.AppChart())
	f.release(`set_sensitive = [{ name = "password", value = "ab,c=d" }]`)
	f.warnsThenFails("set_sensitive[0]", "verbatim", "!ab,c")
	f.exists("!secret/app")
	f.release(`set_sensitive = [{ name = "password", value = "ab,c=d", type = "verbatim" }]`, `values = ["greeting: one\nreplicas: 0\n---\ngreeting: two"]`)
	f.settles()
	f.equal(f.secretKey("app", "password"), "ab,c=d")
	f.equal(f.get("configmap/app", ".data.greeting")+" "+f.get("deployment/app", ".spec.replicas"), "two 0")
}

func TestEditOfAnIgnoredFieldIsWritten(t *testing.T) {
	eachKind(t, []kind{releaseKind, manifestsKind, objectKind}, inProcess, func(f *fixture, k kind) {
		const ignore = `drift = { ignore = [{ paths = ["/data/greeting"] }] }`
		f.blocks(k.block("this", "first", ignore))
		f.succeeds("apply")
		f.patch(k.object, `{"data": {"greeting": "theirs"}}`)
		f.quiet()
		f.blocks(k.block("this", "second", ignore))
		f.settles()
		f.shows(k, "second")
	})
}

func TestEditOfAnIgnoredFieldInAFileIsWritten(t *testing.T) {
	f := newFixture(t)
	configure := func(data string) {
		f.write("one.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {"+data+"}}")
		f.fromDisk(`files = ["./one.yaml"]`, `drift = { ignore = [{ paths = ["/data/key"] }] }`)
	}
	configure("key: first")
	f.succeeds("apply")
	f.patch("configmap/one", `{"data": {"key": "theirs"}}`)
	configure("key: first, other: new")
	f.settles()
	f.equal(f.get("configmap/one", ".data.key"), "theirs")
	configure("key: second")
	f.settles()
	f.equal(f.get("configmap/one", ".data.key"), "second")
}

func TestAbsentWriteOnlyValuesAreKept(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform)
	f.install(nil, `values_wo = "password: `+plainCanary+`"`, "values_wo_revision = 1")
	for _, attributes := range []string{
		"values_wo_revision = 1\nvalues = [\"greeting: one\"]",
		"reuse_values = true\nvalues = [\"greeting: two\"]",
		"reuse_values = true\nvalues = [\"greeting: three\"]",
	} {
		f.release(attributes)
		f.tells(0, "apply")
		f.equal(f.secretKey("app", "password"), plainCanary)
		f.hasNoCanary(f.read("terraform.tfstate"))
	}
}

func TestNextLineCharacterIsStored(t *testing.T) {
	eachKind(t, []kind{releaseKind, manifestsKind, objectKind}, inProcess, func(f *fixture, k kind) {
		f.blocks(k.block("this", `a\u0085b`))
		f.settles()
		f.shows(k, "a\u0085b")
	})
}

func TestHoldersOfANamespaceMustAgree(t *testing.T) {
	f := newFixture(t)
	labelled := func(label, team string) string {
		return manifestsBlock(label, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: NS-own, labels: {team: %s}}}", team))
	}
	const refusal = `gets another value for label "team"`
	f.blocks(labelled("a", "red"), labelled("b", "blue"))
	f.fails("plan", refusal)
	for _, team := range []string{"red", "green"} {
		f.blocks(labelled("a", team), labelled("b", team))
		f.settles()
	}
	second := f.another()
	second.blocks(labelled("c", "blue"))
	second.fails("apply", refusal)
	f.equal(f.get("namespace/NS-own", ".metadata.labels.team"), "green")
}

func TestEmptyExportInADNSRecordDoesNotStopADestroy(t *testing.T) {
	t.Parallel()
	for _, wait := range []string{"wait = false", "timeout = 1"} {
		t.Run(strings.Fields(wait)[0], func(t *testing.T) {
			f := newFixtureWith(t, testenv.Terraform)
			f.provider += "\ndns = { " + f.rfc2136(f.bind().Address) + " }"
			f.write("service.tf", coreObject("lb", "Service", `name = "lb"`, wait,
				`body = { spec = { type = "LoadBalancer", ports = [{ port = 80 }] } }`, `exports = { ip = ".status.loadBalancer.ingress[0].ip" }`))
			f.record("NS.example.test", "A", "rdata = [capt_object.lb.exported.ip]")
			f.Log(f.start("apply").wait().Output)
			f.exists("service/lb")
			f.succeeds("destroy")
			f.exists("!service/lb")
		})
	}
}
