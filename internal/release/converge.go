package release

import (
	"context"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	helm "helm.sh/helm/v3/pkg/release"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// operation is one attempt to bring a release to its spec.
type operation struct {
	Spec
	ctx     context.Context
	cluster *kube.Cluster
	charts  *Charts
	client  *client
	records records
	history []*helm.Release
	started time.Time
}

// Converge brings the release to spec from whatever situation it is in. It serves both create and update,
// and makes no revision when the release is already as wanted.
func Converge(ctx context.Context, cluster *kube.Cluster, charts *Charts, spec Spec) (State, error) {
	records, err := openRecords(ctx, cluster, spec.ID)
	if err != nil {
		return State{}, err
	}
	op := &operation{
		Spec: spec, ctx: ctx, cluster: cluster, charts: charts, records: records,
		client: newClient(ctx, cluster, spec.ID, spec.Timeout), started: time.Now(),
	}
	state, err := op.converge()
	if err != nil {
		return State{}, append(spec.Values.secrets(), op.client.secrets...).HideIn(err)
	}
	return state, nil
}

func (op *operation) converge() (State, error) {
	situation, err := op.settle()
	if err != nil {
		return State{}, err
	}
	record := last(op.history)
	if record != nil && op.KeepVersion && op.Source.HasVersions() && !op.Source.isExact() &&
		(op.Source.Version == "" || op.Source.allows(record.Chart.Metadata.Version)) {
		op.Source.Version = record.Chart.Metadata.Version
	}
	switch situation {
	case foreign:
		return State{}, fmt.Errorf("a release of this name exists and was not installed by this provider; import it or set upgrade_install = true\n"+
			"To import it: terraform import <this resource's address> %s", op.ID)
	case deployed:
		record, err = op.maintain(record)
	default:
		record, err = op.deploy(situation == absent)
	}
	if err != nil {
		return State{}, err
	}
	return op.finish(record)
}

// settle waits for work that is under way and ends work that was abandoned.
func (op *operation) settle() (situation condition, err error) {
	// Twice the limit lets a record that was fresh at the start go stale.
	err = kube.Poll(op.ctx, 2*op.staleAfter(), func(context.Context) (string, error) {
		if op.history, err = op.records.history(); err != nil {
			if situation == "" {
				return "", kube.Final(err)
			}
			return "", err
		}
		record := last(op.history)
		if situation = classify(op.history, op.Spec, time.Now()); situation == busy {
			return fmt.Sprintf("revision %d is %s: another Helm operation is under way", record.Version, record.Info.Status), nil
		}
		if situation != stuck {
			return "", nil
		}
		ended := helm.StatusFailed
		if record.Info.Status == helm.StatusUninstalling {
			ended = helm.StatusUninstalled
		}
		record.SetStatus(ended, fmt.Sprintf("Abandoned while %s", record.Info.Status))
		situation = classify(op.history, op.Spec, time.Now())
		return "", op.records.update(record)
	})
	return situation, err
}

// maintain keeps a deployed revision if it is what is wanted, and otherwise upgrades.
func (op *operation) maintain(record *helm.Release) (*helm.Release, error) {
	inputs, err := op.inputs()
	if err != nil {
		return nil, err
	}
	current, err := op.isCurrent(record, inputs)
	if err != nil {
		return nil, err
	}
	if !current {
		return op.deploy(false)
	}
	if record.Labels[sealLabel] == "" {
		setSeal(record, inputs)
		if err := op.records.update(record); err != nil {
			return nil, err
		}
	}
	repaired, err := op.repair(record)
	if kube.IsUnserved(err) {
		// A CRD was deleted. The chart may have it.
		return op.deploy(false)
	}
	if err != nil || !repaired || !op.Wait && !op.Atomic {
		return record, err
	}
	list, err := op.client.Build(strings.NewReader(record.Manifest), false)
	if err != nil {
		return nil, err
	}
	return record, op.client.waitReady(list, op.Timeout, op.WaitForJobs)
}

// inputs is a digest of all that shapes a revision, but for the values, which the record holds itself.
// A pinned chart is not downloaded for it.
func (op *operation) inputs() (string, error) {
	identity := []string{op.Source.Repository, op.Source.Chart, strings.TrimPrefix(op.Source.Version, "v")}
	if !op.Source.HasVersions() || !op.Source.isExact() {
		loaded, err := op.charts.Load(op.ctx, op.Source)
		if err != nil {
			return "", err
		}
		if identity[2] = strings.TrimPrefix(loaded.Version, "v"); op.Source.IsLocal() {
			identity = []string{loaded.Digest}
		}
	}
	return digest(identity, op.PostRender, op.Description, op.SubchartNotes, op.SkipCRDs, op.UpgradeCRDs), nil
}

func (op *operation) isCurrent(record *helm.Release, inputs string) (bool, error) {
	values, err := op.Values.merge(record.Config)
	if err != nil {
		return false, err
	}
	if op.ReuseValues {
		values = chartutil.CoalesceTables(values, asStored(record.Config))
	}
	if !sameValues(values, record.Config) {
		return false, nil
	}
	if sealed := record.Labels[sealLabel]; sealed != "" {
		return sealed == seal(inputs, record), nil
	}
	return op.hasSameChart(record, values)
}

// hasSameChart compares a release that is being adopted by what its record holds of the chart, which is no subchart.
func (op *operation) hasSameChart(record *helm.Release, values input.Values) (bool, error) {
	loaded, err := op.charts.Load(op.ctx, op.Source)
	if err != nil {
		return false, err
	}
	wanted, err := loaded.open()
	if err != nil {
		return false, err
	}
	if err := chartutil.ProcessDependenciesWithMerge(wanted, values); err != nil {
		return false, err
	}
	have := record.Chart
	return wanted.Name() == have.Name() && wanted.Metadata.Version == have.Metadata.Version && wanted.AppVersion() == have.AppVersion() &&
		digest(byName(wanted.Templates), byName(wanted.Files)) == digest(byName(have.Templates), byName(have.Files)) &&
		(!op.Source.IsLocal() || op.ReuseValues || sameValues(wanted.Values, have.Values)), nil
}

// repair writes drifted objects back, without a new revision.
func (op *operation) repair(record *helm.Release) (repaired bool, err error) {
	if !op.Drift.Corrects() {
		return false, nil
	}
	objects, err := objectsOf(op.ctx, op.cluster, record)
	if err != nil {
		return false, err
	}
	drifts, err := op.cluster.FindDrift(op.ctx, objects, op.writer(), op.Drift)
	if err != nil {
		return false, err
	}
	return len(drifts) > 0, op.cluster.Repair(op.ctx, drifts, op.writer())
}

// finish deletes what earlier revisions, failed ones too, left behind.
func (op *operation) finish(record *helm.Release) (State, error) {
	objects, err := objectsOf(op.ctx, op.cluster, record)
	if err != nil {
		return State{}, err
	}
	earlier, err := footprint(op.ctx, op.cluster, op.history)
	if err != nil {
		return State{}, err
	}
	if err := op.client.prune(kube.Without(kube.Union(op.Inventory, earlier), kube.RefsOf(objects))); err != nil {
		return State{}, err
	}
	state, err := appliedState(record, objects, op.Values)
	if err != nil || !op.Source.IsLocal() {
		return state, err
	}
	loaded, err := op.charts.Load(op.ctx, op.Source)
	if err != nil {
		return State{}, err
	}
	state.ChartDigest = loaded.Digest
	return state, nil
}
