package addon

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	vars "github.com/capt-project/terraform-provider-capt/internal/flux/variables"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// The APIs of Flux 2.6 and later.
const (
	sourceAPI    = "source.toolkit.fluxcd.io/v1"
	helmAPI      = "helm.toolkit.fluxcd.io/v2"
	kustomizeAPI = "kustomize.toolkit.fluxcd.io/v1"
)

const (
	valuesKey = "values.yaml"
	// retries is how often Flux tries a failed install or upgrade again before it stalls.
	retries int64 = 3
	// longestTimeout stands for none, which Flux cannot be told.
	longestTimeout     = 24 * time.Hour
	waitForTermination = "WaitForTermination"
)

func (s Spec) ref(apiVersion, kind string) kube.Ref {
	return kube.Ref{APIVersion: apiVersion, Kind: kind, Namespace: s.Namespace, Name: s.Name}
}

// Refs names the add-on's objects without rendering them. Which of the possible ones it has shows only then.
func (s Spec) Refs(mayHaveSecret bool) (certain, possible []kube.Ref) {
	if s.ResourceSet != nil {
		return s.resourceSetRefs(addonSet), s.resourceSetRefs(namespaceSet)
	}
	if mayHaveSecret {
		possible = append(possible, kube.RefOf(s.secret(nil)))
	}
	if s.Kustomization != nil {
		return []kube.Ref{s.ref(sourceAPI, s.Kustomization.sourceKind()), s.ref(kustomizeAPI, "Kustomization")}, possible
	}
	return []kube.Ref{s.ref(sourceAPI, "HelmRepository"), s.ref(helmAPI, "HelmRelease")}, append(possible, s.ref(sourceAPI, "OCIRepository"))
}

func (k *Kustomization) sourceKind() string {
	if strings.HasPrefix(k.URL, "oci://") {
		return "OCIRepository"
	}
	return "GitRepository"
}

// Render returns the Flux objects, each after those it refers to.
func (s Spec) Render(variables vars.Set) ([]*kube.Object, error) {
	if s.Chart != nil {
		return s.renderChart(variables)
	}
	return s.renderKustomization(variables), nil
}

// setIf sets a field unless its value is empty, which Flux's schemas refuse.
func setIf(fields kube.Fields, key, value string) kube.Fields {
	if value != "" {
		fields[key] = value
	}
	return fields
}

func (s Spec) sourceSpec(url, secretRef, provider string) kube.Fields {
	spec := setIf(kube.Fields{"url": url, "interval": s.Interval}, "provider", provider)
	if secretRef != "" {
		spec["secretRef"] = kube.Fields{"name": secretRef}
	}
	return spec
}

func (s Spec) workloadSpec() kube.Fields {
	spec := setIf(kube.Fields{"interval": s.Interval, "suspend": s.Suspend}, "targetNamespace", s.TargetNamespace)
	var dependencies []any
	for _, required := range s.Requires {
		dependency := kube.Fields{"name": required}
		if namespace, name, ok := strings.Cut(required, "/"); ok {
			dependency = kube.Fields{"namespace": namespace, "name": name}
		}
		dependencies = append(dependencies, dependency)
	}
	if len(dependencies) > 0 {
		spec["dependsOn"] = dependencies
	}
	if s.Form.Timed {
		spec["timeout"] = cmp.Or(s.Timeout, longestTimeout).String()
	}
	return spec
}

func (s Spec) secret(data map[string]string) *kube.Object {
	secret := kube.NewSecret(kube.SecretRef(s.Namespace, s.Name+"-values"), "Opaque", data)
	kube.Label(secret, map[string]string{"reconcile.fluxcd.io/watch": "Enabled"})
	return secret
}

func (s Spec) renderChart(variables vars.Set) (objects []*kube.Object, err error) {
	inline, sensitive, err := variables.FillValues(s.Values, s.ValuesObject)
	if err != nil {
		return nil, err
	}
	release := s.workloadSpec()
	if s.Drift != nil {
		release["driftDetection"] = driftDetection(*s.Drift)
	}
	// Flux's own defaults for these two would miss a live release and install a second.
	release["releaseName"] = s.ReleaseName
	release["storageNamespace"] = s.StorageNamespace
	crds := "CreateReplace"
	if s.KeepsCRDs {
		crds = "Create"
	}
	release["install"] = kube.Fields{"createNamespace": true, "crds": crds, "remediation": kube.Fields{"retries": retries}}
	release["upgrade"] = kube.Fields{"crds": crds, "remediation": kube.Fields{"retries": retries}}
	if len(inline) > 0 {
		release["values"] = inline
	}
	if len(sensitive) > 0 {
		text, err := input.ToYAML(sensitive)
		if err != nil {
			return nil, err
		}
		secret := s.secret(map[string]string{valuesKey: string(text)})
		objects = append(objects, secret)
		release["valuesFrom"] = []any{kube.Fields{"kind": "Secret", "name": secret.GetName(), "valuesKey": valuesKey}}
	}
	source := s.chartSource()
	sourceRef := kube.Fields{"kind": source.GetKind(), "name": s.Name}
	if s.Form.OCIRepository {
		release["chartRef"] = sourceRef
	} else {
		release["chart"] = kube.Fields{"spec": setIf(kube.Fields{"chart": s.Chart.Name, "sourceRef": sourceRef}, "version", s.Chart.Version)}
	}
	return append(objects, source, kube.NewObject(s.ref(helmAPI, "HelmRelease"), kube.Fields{"spec": release})), nil
}

func (s Spec) chartSource() *kube.Object {
	c := s.Chart
	if !s.Form.OCIRepository {
		source := s.sourceSpec(c.Repository, c.SecretRef, c.Provider)
		if strings.HasPrefix(c.Repository, "oci://") {
			source["type"] = "oci"
		}
		return kube.NewObject(s.ref(sourceAPI, "HelmRepository"), kube.Fields{"spec": source})
	}
	source := s.sourceSpec(strings.TrimRight(c.Repository, "/")+"/"+c.Name, c.SecretRef, c.Provider)
	source["layerSelector"] = kube.Fields{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "operation": "copy"}
	source["ref"] = kube.Fields{"semver": cmp.Or(c.Version, "*")}
	if versionTag.MatchString(c.Version) {
		// A tag cannot have a plus.
		source["ref"] = kube.Fields{"tag": strings.ReplaceAll(c.Version, "+", "_")}
	}
	return kube.NewObject(s.ref(sourceAPI, "OCIRepository"), kube.Fields{"spec": source})
}

func (s Spec) renderKustomization(variables vars.Set) (objects []*kube.Object) {
	k := s.Kustomization
	sourceKind := k.sourceKind()
	source := s.sourceSpec(k.URL, k.SecretRef, k.Provider)
	source["ref"] = reference(sourceKind, k.Ref)
	spec := s.workloadSpec()
	spec["sourceRef"] = kube.Fields{"kind": sourceKind, "name": s.Name}
	spec["path"] = cmp.Or(k.Path, "./")
	spec["prune"] = true
	spec["wait"] = true
	if s.Form.Timed {
		spec["deletionPolicy"] = waitForTermination
	}

	plain := kube.Fields{}
	sensitive := map[string]string{}
	postBuild := kube.Fields{}
	for name, variable := range variables {
		switch {
		case !vars.IsName(name):
			// One key such as ca.crt would make Flux refuse them all.
		case variable.Sensitive:
			sensitive[name] = variable.Value
		default:
			plain[name] = variable.Value
			postBuild["substitute"] = plain
		}
	}
	if len(sensitive) > 0 {
		objects = append(objects, s.secret(sensitive))
		postBuild["substituteFrom"] = []any{kube.Fields{"kind": "Secret", "name": objects[0].GetName()}}
	}
	if len(postBuild) > 0 {
		spec["postBuild"] = postBuild
	}
	return append(objects,
		kube.NewObject(s.ref(sourceAPI, sourceKind), kube.Fields{"spec": source}),
		kube.NewObject(s.ref(kustomizeAPI, "Kustomization"), kube.Fields{"spec": spec}))
}

var (
	commitHash   = regexp.MustCompile(`^[0-9a-f]{40}$`)
	versionTag   = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
	versionRange = regexp.MustCompile(`^[<>=~^*]|^v?\d+(\.\d+)?\.[x*]$|^v?\d+\.[x*]\.[x*]$`)
)

// reference tells by its form what kind of ref the user means.
func reference(sourceKind, ref string) kube.Fields {
	switch {
	case versionRange.MatchString(ref):
		return kube.Fields{"semver": ref}
	case sourceKind == "OCIRepository" && strings.HasPrefix(ref, "sha256:"):
		return kube.Fields{"digest": ref}
	case sourceKind == "OCIRepository":
		return kube.Fields{"tag": cmp.Or(ref, "latest")}
	case commitHash.MatchString(ref):
		return kube.Fields{"commit": ref}
	case strings.HasPrefix(ref, "refs/"):
		return kube.Fields{"name": ref}
	case versionTag.MatchString(ref):
		return kube.Fields{"tag": ref}
	}
	return kube.Fields{"branch": cmp.Or(ref, "main")}
}
