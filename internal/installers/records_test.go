package installers

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestOnlyACurrentRecordOfOursCounts(t *testing.T) {
	for labels, want := range map[string]bool{
		"status: deployed, capt.terraform/release: a":    true,
		"status: failed, capt.terraform/release: a":      true,
		"status: superseded, capt.terraform/release: a":  false,
		"status: uninstalled, capt.terraform/release: a": false,
		"status: deployed": false,
	} {
		record := kubetest.Object(t, "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: shop, labels: {owner: helm, name: app, "+labels+"}}}")
		if got := RecordedIn(record); (got.String() == "shop/app") != want {
			t.Errorf("%s: got %s", labels, got)
		}
	}
}

func TestObjectsInARecord(t *testing.T) {
	recordOf := func(content []byte) *kube.Object {
		return kube.NewSecret(kube.SecretRef("shop", "a"), "helm.sh/release.v1", map[string]string{"release": base64.StdEncoding.EncodeToString(content)})
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write([]byte(`{"manifest": "{apiVersion: v1, kind: Service, metadata: {name: a}}"}`))
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	if refs, err := ObjectsIn(recordOf(compressed.Bytes())); err != nil || fmt.Sprint(refs) != "[Service a]" {
		t.Error(refs, err)
	}
	if refs, err := ObjectsIn(recordOf([]byte("damaged record"))); err == nil {
		t.Error(refs)
	}
}
