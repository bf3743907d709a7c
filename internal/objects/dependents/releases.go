package dependents

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// heldRelease is a Helm release that a resource of ours holds. Its zero value is any other release.
type heldRelease struct {
	holder string
	// objects names those of its records. It is nil if they could not be read.
	objects []kube.Ref
}

// holderOfRelease names the release whose marks an object has, if a resource of ours holds that release and the object
// is not merely a copy of one of its own. Otherwise it returns "".
func (f *finder) holderOfRelease(ctx context.Context, name ownership.ReleaseName, object *kube.Object) (string, error) {
	release, isKnown := f.releases[name]
	if !isKnown {
		var err error
		release, err = readRelease(ctx, f.cluster, name, object.GetLabels())
		if err != nil {
			return "", err
		}
		f.releases[name] = release
	}
	isThisObject := func(ref kube.Ref) bool {
		inSameNamespace := object.GetNamespace() == "" || object.GetNamespace() == cmp.Or(ref.Namespace, name.Namespace)
		return ref.Kind == object.GetKind() && ref.Name == object.GetName() && inSameNamespace
	}
	if release.objects != nil && !slices.ContainsFunc(release.objects, isThisObject) {
		return "", nil
	}
	return release.holder, nil
}

func readRelease(ctx context.Context, cluster Cluster, name ownership.ReleaseName, labels map[string]string) (release heldRelease, err error) {
	if fluxName := labels["helm.toolkit.fluxcd.io/name"]; fluxName != "" {
		ref := kube.Ref{APIVersion: "helm.toolkit.fluxcd.io/v2", Kind: "HelmRelease", Namespace: labels["helm.toolkit.fluxcd.io/namespace"], Name: fluxName}
		release.holder, err = holderOfHelmRelease(ctx, cluster, ref)
		return release, err
	}
	records, err := list(ctx, cluster, kube.SecretRef(name.Namespace, ""), "owner=helm")
	for _, record := range records {
		if recordedIn(&record) != name {
			continue
		}
		release.holder = "Helm release " + name.String()
		named, err := objectsInRecord(ctx, cluster, kube.RefOf(&record))
		if err != nil {
			return heldRelease{holder: release.holder}, ctx.Err()
		}
		release.objects = append(release.objects, named...)
	}
	return release, err
}

// objectsInRecord reads Helm's record of a revision: JSON, compressed, and encoded once by Helm and once by Kubernetes.
func objectsInRecord(ctx context.Context, cluster Cluster, ref kube.Ref) ([]kube.Ref, error) {
	record, err := cluster.Get(ctx, ref)
	if record == nil {
		return nil, err
	}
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

// holderOfHelmRelease names a Flux HelmRelease if a resource of ours holds it.
func holderOfHelmRelease(ctx context.Context, cluster Cluster, ref kube.Ref) (string, error) {
	live, err := cluster.Get(ctx, ref)
	switch {
	case apierrors.IsForbidden(err):
		return "", nil
	case live == nil || len(ownership.MarksOn(live)) == 0:
		return "", err
	}
	return ref.String(), nil
}
