package release

import (
	"encoding/json"
	"fmt"

	helm "helm.sh/helm/v3/pkg/release"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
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

// Stamp tells one revision from any other, also from one with the same number after a reinstall.
type Stamp struct {
	Revision int   `json:"revision"`
	Deployed int64 `json:"deployed"`
}

// State is a release as the cluster has it.
type State struct {
	Status string
	Stamp  Stamp
	// Metadata has Values and Notes only after an apply, which alone knows what to hide in them.
	Metadata Metadata
	Objects  []kube.Ref
	// ChartDigest is set by an apply of a local chart.
	ChartDigest string
	// Drift is set by Observe.
	Drift []string
}

func stateOf(record *helm.Release, objects []*kube.Object) State {
	return State{
		Status:  record.Info.Status.String(),
		Stamp:   Stamp{Revision: record.Version, Deployed: record.Info.LastDeployed.UnixNano()},
		Objects: kube.Union(kube.RefsOf(objects)),
		Metadata: Metadata{
			Name: record.Name, Namespace: record.Namespace, Revision: int64(record.Version),
			Chart: record.Chart.Name(), Version: record.Chart.Metadata.Version, AppVersion: record.Chart.AppVersion(),
			FirstDeployed: record.Info.FirstDeployed.Unix(), LastDeployed: record.Info.LastDeployed.Unix(), Values: "{}",
		},
	}
}

func appliedState(record *helm.Release, objects []*kube.Object, values Values) (State, error) {
	state := stateOf(record, objects)
	inSecrets := kube.SecretsIn(objects)
	cloaked, secrets := values.cloak(record.Config, inSecrets)
	state.Metadata.Notes = append(secrets, inSecrets...).Hide(record.Info.Notes)
	if len(values.WriteOnly) > 0 {
		return state, nil
	}
	encoded, err := json.Marshal(cloaked)
	state.Metadata.Values = string(encoded)
	return state, err
}

// Faults says why the record is not the one that the last apply left.
func (s State) Faults(applied Stamp) []string {
	switch {
	case s.Status == StatusMissing:
		return []string{"the release record is gone"}
	case s.Status != StatusDeployed:
		return []string{fmt.Sprintf("revision %d is %s", s.Stamp.Revision, s.Status)}
	case s.Stamp != applied:
		return []string{fmt.Sprintf("revision %d (chart version %s) is not the one that was last applied", s.Stamp.Revision, s.Metadata.Version)}
	}
	return nil
}
