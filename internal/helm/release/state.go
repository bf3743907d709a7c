package release

import (
	"encoding/json"

	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Statuses of a release, beyond which Helm has more.
const (
	StatusDeployed = "deployed"
	// StatusMissing is not one of Helm's: the release has no record.
	StatusMissing = "missing"
)

// Metadata describes a revision, with the fields of hashicorp/helm's `metadata`.
type Metadata struct {
	Name          string `tfsdk:"name"`
	Namespace     string `tfsdk:"namespace"`
	Revision      int64  `tfsdk:"revision"`
	Chart         string `tfsdk:"chart"`
	Version       string `tfsdk:"version"`
	AppVersion    string `tfsdk:"app_version"`
	FirstDeployed int64  `tfsdk:"first_deployed"`
	LastDeployed  int64  `tfsdk:"last_deployed"`
	Notes         string `tfsdk:"notes"`
	Values        string `tfsdk:"values"`
}

// RevisionID tells one revision from any other, also from one with the same number after a reinstall.
type RevisionID struct {
	Revision int   `json:"revision"`
	Deployed int64 `json:"deployed"`
}

func idOf(revision *engine.Revision) RevisionID {
	return RevisionID{Revision: revision.Number, Deployed: revision.LastDeployed.UnixNano()}
}

// State is a release as the cluster has it.
type State struct {
	Status   string
	Revision RevisionID
	// Metadata has Values and Notes only after an apply, which alone knows what to hide in them.
	Metadata Metadata
	Objects  []kube.Ref
	// ChartDigest is set by an apply of a local chart, and FilesDigest by one whose post-renderer reads files.
	ChartDigest, FilesDigest string
}

func stateOf(name installers.Installation, revision *engine.Revision, written []*kube.Object) State {
	return State{
		Status: string(revision.Status), Revision: idOf(revision), Objects: kube.Union(kube.RefsOf(written)),
		Metadata: Metadata{
			Name: name.Name, Namespace: name.Namespace, Revision: int64(revision.Number),
			Chart: revision.ChartName, Version: revision.ChartVersion, AppVersion: revision.AppVersion,
			FirstDeployed: revision.FirstDeployed.Unix(), LastDeployed: revision.LastDeployed.Unix(), Values: "{}",
		},
	}
}

func (op *operation) appliedState(revision *engine.Revision, written []*kube.Object) (State, error) {
	state := stateOf(op.Holder.Installation, revision, written)
	redactor := redactorOf(op.Holder.Installation, op.Values, revision, written, op.loaded)
	state.Metadata.Notes = redactor.InNotes(revision.Notes)
	if op.Values.HasWriteOnly() {
		return state, nil
	}
	redacted, _ := redactor.Redact()
	var err error
	state.Metadata.Values, err = EncodeValues(redacted)
	return state, err
}

// secretsOf returns the content of a revision's Secrets, those of its hooks too.
func secretsOf(revision *engine.Revision, written []*kube.Object) redact.Secrets {
	secrets := kube.SecretsIn(written)
	for _, hook := range revision.Hooks() {
		secrets = append(secrets, kube.SecretsIn([]*kube.Object{hook.Object})...)
	}
	return secrets
}

// EncodeValues returns `metadata.values`.
func EncodeValues(values input.Values) (string, error) {
	encoded, err := json.Marshal(values)
	return string(encoded), err
}
