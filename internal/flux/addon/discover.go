package addon

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Found is an add-on as the cluster has it.
type Found struct {
	Spec Spec
	// Refs is empty if there is no such add-on.
	Refs []kube.Ref
	// HolderID is the id in its mark, if it has one.
	HolderID string
	// LeftOut has the paths of the values that may be secret, which Spec lacks.
	LeftOut []string
}

// Discover describes the add-on that a live HelmRelease or Kustomization stands for, for an import.
func Discover(ctx context.Context, cluster objects.Cluster, namespace, name string) (Found, error) {
	spec := Spec{Namespace: namespace, Name: name}
	workload, err := cluster.Get(ctx, spec.ref(helmAPI, "HelmRelease"))
	if workload == nil && err == nil {
		workload, err = cluster.Get(ctx, spec.ref(kustomizeAPI, "Kustomization"))
	}
	if workload == nil {
		return Found{}, err
	}
	var source *kube.Object
	if sources := sourcesOf(workload); len(sources) > 0 {
		source, err = cluster.Get(ctx, sources[0])
		if err != nil {
			return Found{}, err
		}
	}
	var refs []kube.Ref
	for _, from := range append(kube.Items(workload, "spec", "valuesFrom"), kube.Items(workload, "spec", "postBuild", "substituteFrom")...) {
		if secret := kube.RefOf(spec.secret(nil)); kube.Text(from, "name") == secret.Name && kube.Text(from, "kind") == secret.Kind {
			refs = append(refs, secret)
		}
	}
	// A source of another name may feed others too.
	if source != nil && kube.RefOf(source) == spec.ref(sourceAPI, source.GetKind()) {
		refs = append(refs, kube.RefOf(source))
	}
	spec.Interval = kube.Text(workload, "spec", "interval")
	spec.Suspend = isSuspended(workload)
	spec.Timeout, _ = time.ParseDuration(kube.Text(workload, "spec", "timeout")) // It is zero if there is none.
	spec.TargetNamespace = kube.Text(workload, "spec", "targetNamespace")
	for _, dependency := range kube.Items(workload, "spec", "dependsOn") {
		spec.Requires = append(spec.Requires, strings.TrimPrefix(kube.Text(dependency, "namespace")+"/"+kube.Text(dependency, "name"), "/"))
	}
	described := &kube.Object{Object: kube.Fields{"kind": workload.GetKind(), "spec": workload.DeepCopy().Object["spec"]}}
	leftOut := manifests.WithoutSecrets(described, workload)
	err = spec.describeSource(described, cmp.Or(source, &kube.Object{}))
	return Found{Spec: spec, Refs: append(refs, kube.RefOf(workload)), HolderID: ownership.HolderOf(workload), LeftOut: leftOut}, err
}

func (s *Spec) describeSource(workload, source *kube.Object) error {
	url := kube.Text(source, "spec", "url")
	secretRef := kube.Text(source, "spec", "secretRef", "name")
	provider := strings.TrimPrefix(kube.Text(source, "spec", "provider"), "generic")
	if workload.GetKind() == "Kustomization" {
		s.Kustomization = &Kustomization{URL: url, Path: kube.Text(workload, "spec", "path"), SecretRef: secretRef, Provider: provider}
		for _, kind := range []string{"digest", "commit", "name", "semver", "tag", "branch"} {
			s.Kustomization.Ref = cmp.Or(s.Kustomization.Ref, kube.Text(source, "spec", "ref", kind))
		}
		s.ReleaseName = s.Name
		s.StorageNamespace = s.TargetNamespace
		return nil
	}
	s.Chart = &Chart{
		Repository: url, SecretRef: secretRef, Provider: provider, Name: kube.Text(workload, "spec", "chart", "spec", "chart"),
		Version: strings.TrimPrefix(kube.Text(workload, "spec", "chart", "spec", "version"), "*"),
	}
	if last := strings.LastIndex(url, "/"); source.GetKind() == "OCIRepository" && last >= 0 {
		s.Chart.Repository = url[:last]
		s.Chart.Name = url[last+1:]
		s.Chart.Version = cmp.Or(strings.TrimPrefix(kube.Text(source, "spec", "ref", "semver"), "*"), strings.ReplaceAll(kube.Text(source, "spec", "ref", "tag"), "_", "+"))
	}
	s.Drift = driftOf(workload)
	// These are Flux's defaults, which differ from the resource's.
	s.ReleaseName = cmp.Or(kube.Text(workload, "spec", "releaseName"), strings.TrimPrefix(s.TargetNamespace+"-"+s.Name, "-"))
	s.StorageNamespace = cmp.Or(kube.Text(workload, "spec", "storageNamespace"), s.Namespace)
	s.TargetNamespace = cmp.Or(s.TargetNamespace, s.Namespace)
	if fields, _ := workload.Object["spec"].(kube.Fields); fields["values"] != nil {
		text, err := input.ToYAML(fields["values"])
		s.Values = []string{strings.ReplaceAll(string(text), "${", "$${")}
		return err
	}
	return nil
}
