package installers

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// RecordSelector matches the Secrets in which Helm records the revisions of releases.
const RecordSelector = "owner=helm"

// FingerprintLabel is on the records of every release of ours. It ties a revision's manifest to the inputs that
// rendered it, and alone it is a release's legacy mark. It is part of the state format.
const FingerprintLabel = "capt.terraform/release"

// RecordedIn returns the installation of ours whose current record an object is, or the zero value.
func RecordedIn(object *kube.Object) Installation {
	labels := object.GetLabels()
	isOurRecord := kube.IsSecret(object) && labels["owner"] == "helm" && labels[FingerprintLabel] != ""
	isPast := labels["status"] == "uninstalled" || labels["status"] == "superseded"
	if !isOurRecord || isPast {
		return Installation{}
	}
	return Installation{Namespace: object.GetNamespace(), Name: labels["name"]}
}

// ObjectsIn names the objects of the revision in a record, which is JSON, compressed, and encoded once by Helm and once
// by Kubernetes.
func ObjectsIn(record *kube.Object) ([]kube.Ref, error) {
	encoded, err := base64.StdEncoding.DecodeString(kube.Text(record, "data", "release"))
	if err != nil {
		return nil, err
	}
	content, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded)))
	if err != nil {
		return nil, err
	}
	var revision struct {
		Manifest string `json:"manifest"`
	}
	if err := json.NewDecoder(content).Decode(&revision); err != nil {
		return nil, err
	}
	objects, err := kube.Decode(revision.Manifest)
	return kube.RefsOf(objects), err
}
