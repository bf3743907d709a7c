package manifests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

// liveDeployment has two variables, a label from a controller and a default of the server.
const liveDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, labels: {team: shop, revision: "1"}, managedFields: [
	{manager: kube-controller-manager, fieldsV1: {"f:metadata": {"f:labels": {"f:revision": {}}}}},
	{manager: kubectl, fieldsV1: {"f:metadata": {"f:labels": {"f:team": {}}}, "f:spec": {"f:replicas": {}, "f:revisionHistoryLimit": {},
		"f:env": {'k:{"name":"MODE"}': {".": {}, "f:name": {}, "f:value": {}}, 'k:{"name":"DB_PASSWORD"}': {".": {}, "f:name": {}, "f:value": {}}}}}}]},
	spec: {replicas: 3, revisionHistoryLimit: 10, env: [{name: MODE, value: fast}, {name: DB_PASSWORD, value: correct-horse}]}}`

func TestAdoptionNamesWhatItsBodyLacks(t *testing.T) {
	for body, want := range map[string]string{
		"metadata: {name: a, labels: {team: a}}, spec: {replicas: 1, env: [{name: MODE, value: a}, {name: DB_PASSWORD, value: a}]}": "[]",
		"metadata: {name: a}, spec: {env: [{name: MODE, value: a}]}":                                                                "[/metadata/labels/team /spec/env/1 /spec/replicas]",
	} {
		wanted := kubetest.Object(t, "{apiVersion: apps/v1, kind: Deployment, "+body+"}")
		if got := fmt.Sprint(Unnamed(wanted, kubetest.Object(t, liveDeployment), false)); got != want {
			t.Errorf("%s: got %s", body, got)
		}
	}
}

func TestImportLeavesOutSecretsAndWhatNobodyWrote(t *testing.T) {
	live := kubetest.Object(t, liveDeployment)
	authored := Authored(live)
	if leftOut := WithoutSecrets(authored, live); len(leftOut) != 1 || !strings.Contains(leftOut[0], "DB_PASSWORD") {
		t.Error(leftOut)
	}
	kubetest.WantFields(t, "the body", authored.Object,
		"{metadata: {labels: {team: shop, revision: null}}, spec: {replicas: 3, revisionHistoryLimit: null, env: [{name: MODE, value: fast}]}}")
}
