// Package release installs, observes and removes Helm releases. It is the only product package that imports Helm.
package release

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// ID names a release.
type ID struct{ Namespace, Name string }

func (id ID) String() string { return id.Namespace + "/" + id.Name }

// Spec is a release as its user wants it.
type Spec struct {
	ID
	Options
	Source Source
	Values Values
	Drift  kube.DriftPolicy
	// Adopt takes over a release of this name that this provider did not install.
	Adopt bool
	// KeepVersion prefers the installed version to a newer one that Source allows too.
	KeepVersion bool
	// Inventory is what earlier applies put in the cluster.
	Inventory []kube.Ref
}

// Options are Helm's flags.
type Options struct {
	Atomic, CleanupOnFail, CreateNamespace, DisableHooks, Force bool
	RecreatePods, Replace, ReuseValues, SkipCRDs, UpgradeCRDs   bool
	SubchartNotes, TakeOwnership, Wait, WaitForJobs             bool

	Description string
	MaxHistory  int
	PostRender  *PostRender
	Timeout     time.Duration
}

// PostRender is a program that rewrites the rendered manifest.
type PostRender struct {
	BinaryPath string   `tfsdk:"binary_path"`
	Args       []string `tfsdk:"args"`
}

// ValidateName checks a release's name.
func ValidateName(name string) error {
	if chartutil.ValidateReleaseName(name) != nil {
		return input.Invalid("name", "%q is not a release name; use at most 53 lower-case letters, digits, '-' and '.', with a letter or digit at each end", name)
	}
	return nil
}

// digest returns a short hash of JSON-encodable parts.
func digest(parts ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(parts); err != nil {
		panic(fmt.Sprintf("digest of a value without a JSON form: %v", err))
	}
	return hex.EncodeToString(hash.Sum(nil)[:20])
}
