package engine

import (
	"slices"
	"time"

	helm "helm.sh/helm/v3/pkg/release"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Status is a revision's status.
type Status string

// The statuses that decisions turn on. The others start with "pending-".
const (
	Deployed     = Status(helm.StatusDeployed)
	Superseded   = Status(helm.StatusSuperseded)
	Failed       = Status(helm.StatusFailed)
	Uninstalling = Status(helm.StatusUninstalling)
	Uninstalled  = Status(helm.StatusUninstalled)
)

// IsUnderWay tells whether an operation has started and not ended.
func (s Status) IsUnderWay() bool { return helm.Status(s).IsPending() || s == Uninstalling }

// Revision is one record of a release.
type Revision struct {
	Number                              int
	Status                              Status
	Labels                              map[string]string
	Manifest, Notes, Description        string
	Values                              input.Values
	ChartName, ChartVersion, AppVersion string
	// FirstDeployed is the same in all revisions that descend from one install.
	FirstDeployed, LastDeployed time.Time
	// LastActivity is when somebody last started work on the revision.
	LastActivity time.Time

	record *helm.Release
}

func revisionOf(record *helm.Release) *Revision {
	moments := []time.Time{record.Info.LastDeployed.Time, record.Info.Deleted.Time}
	for _, hook := range record.Hooks {
		moments = append(moments, hook.LastRun.StartedAt.Time, hook.LastRun.CompletedAt.Time)
	}
	return &Revision{
		Number: record.Version, Status: Status(record.Info.Status), Labels: record.Labels,
		Manifest: record.Manifest, Notes: record.Info.Notes, Description: record.Info.Description, Values: record.Config,
		ChartName: record.Chart.Name(), ChartVersion: record.Chart.Metadata.Version, AppVersion: record.Chart.AppVersion(),
		FirstDeployed: record.Info.FirstDeployed.Time, LastDeployed: record.Info.LastDeployed.Time,
		LastActivity: slices.MaxFunc(moments, time.Time.Compare), record: record,
	}
}

// IsOf tells whether the revision was made from a chart, as far as a record shows.
func (r *Revision) IsOf(loaded *chart.Chart, values input.Values, withDefaults bool) (bool, error) {
	return loaded.Matches(r.record.Chart, values, withDefaults)
}

// History is a release's revisions, oldest first.
type History []*Revision

// Last returns the newest revision, or nil.
func (h History) Last() *Revision {
	if len(h) == 0 {
		return nil
	}
	return h[len(h)-1]
}

// LastGood returns the newest revision that was once deployed, or nil.
func (h History) LastGood() *Revision {
	for _, revision := range slices.Backward(h) {
		if revision.Status == Deployed || revision.Status == Superseded {
			return revision
		}
	}
	return nil
}
