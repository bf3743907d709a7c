// Package addon turns an add-on into Flux objects, and follows what Flux makes of them.
package addon

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	vars "github.com/capt-project/terraform-provider-capt/internal/flux/variables"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
)

// Spec is an add-on as its user wrote it, with defaults filled in.
type Spec struct {
	Name, Namespace, TargetNamespace string
	ReleaseName, StorageNamespace    string
	Interval                         string
	Suspend                          bool
	// KeepsCRDs has Flux only create those of the chart's crds/ that are missing.
	KeepsCRDs bool
	Requires  []string
	Timeout   time.Duration
	// Drift is nil if Flux is not to look for any.
	Drift *drift.Policy
	Form  Form

	Chart         *Chart
	Kustomization *Kustomization
	ResourceSet   *ResourceSet

	Values             []string
	ValuesObject       input.Values
	Variables          map[string]string
	SensitiveVariables map[string]string
	VariablesFrom      []VariableSource
}

// Chart is a chart in an HTTP or OCI repository.
type Chart struct {
	Repository string `tfsdk:"repository"`
	Name       string `tfsdk:"name"`
	Version    string `tfsdk:"version"`
	SecretRef  string `tfsdk:"secret_ref"`
	Provider   string `tfsdk:"provider"`
}

// Kustomization is a folder in a Git repository or an OCI artifact.
type Kustomization struct {
	URL       string `tfsdk:"url"`
	Ref       string `tfsdk:"ref"`
	Path      string `tfsdk:"path"`
	SecretRef string `tfsdk:"secret_ref"`
	Provider  string `tfsdk:"provider"`
}

// ResourceSet delivers the objects to the clusters that a selector matches.
type ResourceSet struct {
	Namespace       string            `tfsdk:"namespace"`
	ClusterSelector map[string]string `tfsdk:"cluster_selector"`
	Strategy        string            `tfsdk:"strategy"`
}

// VariableSource is a Secret or ConfigMap whose keys are variables.
type VariableSource struct {
	Kind      string       `tfsdk:"kind"`
	Name      string       `tfsdk:"name"`
	Namespace string       `tfsdk:"namespace"`
	Optional  bool         `tfsdk:"optional"`
	Cluster   *kube.Access `tfsdk:"cluster"`
}

var (
	chartRepository = regexp.MustCompile(`^(https?|oci)://[^/\s]+\S*$`)
	artifactURL     = regexp.MustCompile(`^(https?|ssh|oci)://[^/\s]+\S*$`)
	fluxDuration    = regexp.MustCompile(`^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`)
)

const maxReleaseName = 53

// Validate checks the add-on without I/O. Variables are checked too, unless some come from the cluster.
func (s Spec) Validate() error {
	if err := cmp.Or(s.validateNames(), s.validateSource()); err != nil {
		return err
	}
	if interval, err := time.ParseDuration(s.Interval); err != nil || interval <= 0 || !fluxDuration.MatchString(s.Interval) {
		return input.Invalid("interval", "%q is not a duration; write it as 30s, 10m or 1h", s.Interval)
	}
	if s.ResourceSet != nil && len(s.ResourceSet.ClusterSelector) == 0 {
		return input.Invalid("resource_set.cluster_selector", "a ClusterResourceSet needs at least one label to select by; add one")
	}
	for attribute, variables := range map[string]map[string]string{"variables": s.Variables, "sensitive_variables": s.SensitiveVariables} {
		for name := range variables {
			if !vars.IsName(name) {
				return input.Invalid(attribute, "%q is not a variable's name; use letters, digits and '_', and no digit first", name)
			}
		}
	}
	err := vars.CheckSyntax(s.Values, s.ValuesObject)
	if err == nil && len(s.VariablesFrom) == 0 {
		_, _, err = s.withOwnVariables(vars.Set{}).FillValues(s.Values, s.ValuesObject)
	}
	return err
}

func (s Spec) validateNames() error {
	for attribute, name := range map[string]string{"namespace": s.Namespace, "target_namespace": s.TargetNamespace, "storage_namespace": s.StorageNamespace} {
		if mayBeEmpty := attribute != "namespace" && s.Chart == nil; len(validation.IsDNS1123Label(name)) > 0 && (name != "" || !mayBeEmpty) {
			return input.Invalid(attribute, "%q is not a namespace's name; use at most 63 lower-case letters, digits and '-'", name)
		}
	}
	if len(validation.IsDNS1123Subdomain(s.Name)) > 0 || len(s.Name) > validation.DNS1123LabelMaxLength {
		return input.Invalid("name", "%q is not an object's name; use at most 63 lower-case letters, digits, '-' and '.'", s.Name)
	}
	if s.Chart != nil && (len(validation.IsDNS1123Subdomain(s.ReleaseName)) > 0 || len(s.ReleaseName) > maxReleaseName) {
		return input.Invalid("release_name", "%q is not a release's name; use at most %d lower-case letters, digits, '-' and '.'", s.ReleaseName, maxReleaseName)
	}
	for _, required := range s.Requires {
		if required == s.Name || required == s.Namespace+"/"+s.Name {
			return input.Invalid("requires", "%s would wait for itself forever; remove it", s.Name)
		}
	}
	return nil
}

func (s Spec) validateSource() error {
	switch {
	case (s.Chart == nil) == (s.Kustomization == nil):
		return input.Invalid("chart", "an add-on has one source; set either chart or kustomization")
	case s.Chart != nil && !chartRepository.MatchString(s.Chart.Repository):
		return input.Invalid("chart.repository", "this is not a repository's URL; start it with https://, http:// or oci://")
	case s.Chart != nil && s.Chart.Name == "":
		return input.Invalid("chart.name", "this is empty; give the chart's name")
	case s.Chart != nil:
		return nil
	case !artifactURL.MatchString(s.Kustomization.URL):
		return input.Invalid("kustomization.url", "this is not a URL that Flux takes; start it with https://, http://, oci:// or ssh:// (as in ssh://git@host/org/repo)")
	case len(s.Values) > 0 || len(s.ValuesObject) > 0:
		return input.Invalid("values", "only a chart has values; a Kustomization takes variables")
	case s.Drift != nil:
		return input.Invalid("drift", "this is only for a chart, as Flux always corrects a Kustomization's drift; remove it")
	}
	return nil
}

func (s Spec) withOwnVariables(variables vars.Set) vars.Set {
	variables.Add(s.Variables, false)
	variables.Add(s.SensitiveVariables, true)
	return variables
}

// ResolveVariables reads variables_from, by default from the add-on's own cluster, and lays the add-on's own variables over them.
func (s Spec) ResolveVariables(ctx context.Context, clusters *kube.Pool, own *kube.Cluster) (vars.Set, error) {
	variables := vars.Set{}
	for i, source := range s.VariablesFrom {
		cluster := own
		if source.Cluster != nil {
			var err error
			cluster, err = clusters.Connect(ctx, source.Cluster)
			if err != nil {
				return nil, unreadable(i, err)
			}
		}
		ref := kube.Ref{APIVersion: "v1", Kind: source.Kind, Namespace: cmp.Or(source.Namespace, s.Namespace), Name: source.Name}
		data, err := cluster.Data(ctx, ref)
		switch {
		case err != nil && cluster != own:
			return nil, unreadable(i, err)
		case err != nil:
			return nil, err
		case data == nil && !source.Optional:
			return nil, input.Invalid(fmt.Sprintf("variables_from[%d]", i), "%s does not exist; create it, or set optional = true", ref)
		}
		variables.Add(data, source.Kind == "Secret")
	}
	return s.withOwnVariables(variables), nil
}

// unreadable returns the error for a `variables_from` entry that cannot be read. It does not wrap the cause, since
// trouble with another cluster must not look as if the add-on's own were unreachable.
func unreadable(index int, err error) error {
	return input.Invalid(fmt.Sprintf("variables_from[%d]", index), "%s", strings.TrimSpace(err.Error()))
}
