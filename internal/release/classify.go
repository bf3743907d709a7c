package release

import (
	"cmp"
	"slices"
	"time"

	helm "helm.sh/helm/v3/pkg/release"
)

// condition is the situation of a release. Each has one next step.
type condition string

const (
	// absent: no release, or one that never came up. Install.
	absent condition = "absent"
	// foreign: somebody else's release. Refuse.
	foreign condition = "foreign"
	// busy: somebody is working on it. Wait.
	busy condition = "busy"
	// stuck: pending or uninstalling for longer than the timeout. End that operation.
	stuck condition = "stuck"
	// failed: it ran once, and its last revision failed. Upgrade.
	failed condition = "failed"
	// deployed: compare it with what is wanted.
	deployed condition = "deployed"
)

func classify(history []*helm.Release, spec Spec, now time.Time) condition {
	latest := last(history)
	if latest == nil || latest.Info.Status == helm.StatusUninstalled {
		return absent
	}
	status := latest.Info.Status
	unfinished := status.IsPending() || status == helm.StatusUninstalling
	switch {
	case latest.Labels[sealLabel] == "" && !spec.Adopt && (!spec.Replace || status != helm.StatusFailed):
		return foreign
	case unfinished && now.Sub(lastActivity(latest)) < spec.staleAfter():
		return busy
	case unfinished:
		return stuck
	case status == helm.StatusDeployed:
		return deployed
	case status == helm.StatusFailed && lastGood(history) == nil:
		return absent
	}
	return failed
}

// defaultStaleAfter serves releases that have no timeout.
const defaultStaleAfter = 5 * time.Minute

func (o Options) staleAfter() time.Duration { return cmp.Or(o.Timeout, defaultStaleAfter) }

// lastGood returns the newest revision that was once deployed, or nil.
func lastGood(history []*helm.Release) *helm.Release {
	for _, record := range slices.Backward(history) {
		if status := record.Info.Status; status == helm.StatusDeployed || status == helm.StatusSuperseded {
			return record
		}
	}
	return nil
}
