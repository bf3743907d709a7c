package acceptance

import (
	"strings"
	"sync/atomic"
)

func (f *fixture) manifests(documents []string, attributes ...string) {
	f.Helper()
	f.write("objects.yaml", strings.Join(documents, "\n---\n"))
	f.config("resource \"capt_manifests\" \"this\" {\nyaml = file(\"objects.yaml\")\n%s\n}", strings.Join(attributes, "\n"))
}

func (f *fixture) fromDisk(attributes ...string) {
	f.Helper()
	f.config("resource \"capt_manifests\" \"this\" {\nnamespace = \"NS\"\n%s\n}", strings.Join(attributes, "\n"))
}

func (f *fixture) hasData(data string) {
	f.Helper()
	f.equal(f.get("configmap/app", ".data"), data)
}

func (f *fixture) isUnpatched() {
	f.Helper()
	f.hasData(`{"a":"theirs","b":"theirs"}`)
	f.has(f.get("configmap/app", ".metadata.annotations"), "!capt.terraform")
}

func (f *fixture) installByHand(flags string) {
	f.Helper()
	f.writeChart("chart", env.AppChart())
	f.helm("install app " + f.project.Dir + "/chart " + flags)
}

func (f *fixture) costsAtMost(limit int64, requests *atomic.Int64, work func()) {
	f.Helper()
	before := requests.Load()
	work()
	if requests.Load()-before > limit {
		f.Fatalf("that took %d requests, of %d allowed", requests.Load()-before, limit)
	}
}
