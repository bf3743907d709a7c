// Package engine is the adapter to Helm's actions and records. It decides nothing: a Guard says what Helm may write
// and delete. Nothing in it comes from Helm's environment variables or folders.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/action"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	helmkube "helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/postrender"
	helm "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

func init() { helmkube.ManagedFieldsManager = installers.FieldManager }

// Guard makes the decisions that Helm would otherwise make itself.
type Guard interface {
	// Rendered is told the objects of a new revision before Helm checks whose they are.
	Rendered(target []*kube.Object) error
	// Admit is asked before a revision is recorded, and so before any of it is written. It returns labels for the
	// record, of which the empty ones are removed.
	Admit(next *Revision) (labels map[string]string, err error)
	// Clear is asked before objects are patched. It may change them, and returns those to leave alone.
	Clear(target []*kube.Object) (left []kube.Ref, err error)
	// Prune removes what only earlier has.
	Prune(earlier, target []kube.Ref) error
	// Uninstall removes the objects, last first.
	Uninstall(refs []kube.Ref) error
	// PrepareHook may change a hook's object, or write it in Helm's place. HookCreated is told the name that it got.
	PrepareHook(hook *kube.Object) (isWritten bool, err error)
	HookCreated(ref kube.Ref)
	// DeleteHooks returns the objects that must stay.
	DeleteHooks(refs []kube.Ref) (left []kube.Ref, err error)
}

// Options are Helm's flags.
type Options struct {
	CleanupOnFail, DisableHooks, Force, RecreatePods, ReuseValues bool
	SubchartNotes, TakeOwnership, Wait, WaitForJobs               bool
	SkipSchemaValidation                                          bool

	Description string
	MaxHistory  int
	PostRender  *PostRender
	// Patches come before the post-renderer.
	Patches []manifests.Overlay
	Timeout time.Duration
}

// IsValidName tells whether a release can have a name.
func IsValidName(name string) bool { return chartutil.ValidateReleaseName(name) == nil }

// Session runs Helm's actions on one release.
type Session struct {
	Options
	// IdlePatches are the indexes of the patches that changed nothing in the last render.
	IdlePatches []int

	name    installers.Installation
	client  *client
	started time.Time
}

// NewSession returns a session, and makes no request. One without a cluster can only check and render. secrets are kept
// out of Helm's log.
func NewSession(ctx context.Context, cluster *kube.Cluster, name installers.Installation, options Options, guard Guard, secrets redact.Secrets) *Session {
	c := &client{ctx: ctx, cluster: cluster, namespace: name.Namespace, guard: guard, secrets: secrets}
	c.Interface = &helmkube.Client{Log: c.log}
	return &Session{Options: options, name: name, client: c, started: time.Now()}
}

// Secrets returns those that the session was given, and the content of every Secret that it has rendered.
func (s *Session) Secrets() redact.Secrets { return s.client.secrets }

// Hide adds secrets that the session keeps out of messages.
func (s *Session) Hide(secrets redact.Secrets) {
	s.client.secrets = append(s.client.secrets, secrets...)
}

// graceAfterCancel is how long a cancelled operation has to record that it failed.
const graceAfterCancel = 5 * time.Second

// outlast returns a context that ends a little after ctx. A revision left pending would block the next run.
func outlast(ctx context.Context) (context.Context, func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(graceAfterCancel, cancel) })
	return longer, func() { stop(); cancel() }
}

// run gives an action its configuration. recordErr is set if a record was left saying something untrue.
func (s *Session) run(act func(*action.Configuration) error) (err, recordErr error) {
	recordCtx, stop := outlast(s.client.ctx)
	defer stop()
	store, err := OpenStore(recordCtx, s.client.cluster, s.name.Namespace, s.name.Name)
	if err != nil {
		return err, nil
	}
	records := &checkedDriver{Driver: driver.NewSecrets(store.secrets), guard: s.client.guard, unwritten: map[string]error{}}
	err = act(&action.Configuration{
		RESTClientGetter: restGetter{s.client.cluster.Config(s.client.ctx)}, KubeClient: s.client, Releases: storage.Init(records), Log: s.client.log,
	})
	return err, records.failure()
}

// renderer is an action that renders a chart.
type renderer func(*action.Configuration, *helmchart.Chart, postrender.PostRenderer) (*helm.Release, error)

// trial returns the render that Helm would make for the revision after previous. Without one, that is an install.
func (s *Session) trial(loaded *chart.Chart, values input.Values, previous *Revision) (_ *chart.Chart, trial chart.Trial, err error) {
	trial = chart.Trial{
		Values: values, Cluster: s.client.cluster, Timeout: s.Timeout,
		Release: chartutil.ReleaseOptions{Name: s.name.Name, Namespace: s.name.Namespace, Revision: 1, IsInstall: true},
	}
	if previous != nil {
		trial.Release.Revision = previous.Number + 1
		trial.Release.IsInstall = false
		trial.Release.IsUpgrade = true
	}
	if previous != nil && s.ReuseValues {
		loaded = loaded.WithDefaults(previous.record.Chart.Values)
		trial.Values = chart.Reuse(input.Merge(nil, values), previous.Values)
	}
	trial.Capabilities, err = s.capabilities(loaded)
	return loaded, trial, err
}

// try renders within the limits.
func (s *Session) try(loaded *chart.Chart, values input.Values, previous *Revision) error {
	loaded, trial, err := s.trial(loaded, values, previous)
	if err != nil {
		return err
	}
	return loaded.Try(s.client.ctx, trial)
}

func (s *Session) render(loaded *chart.Chart, dryRun bool, act renderer) (made *Revision, err error) {
	content, err := loaded.Open()
	if err != nil {
		return nil, err
	}
	post, err := s.postRenderer(!dryRun)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(s.run(func(config *action.Configuration) (err error) {
		config.Capabilities, err = s.capabilities(loaded)
		if err != nil {
			return err
		}
		record, err := act(config, content, post)
		if err == nil {
			made = revisionOf(record)
		}
		return err
	}))
	return made, err
}

// Install installs a chart. If previous is a failed install, it continues that, with the chart's install hooks and not
// its upgrade hooks.
func (s *Session) Install(loaded *chart.Chart, values input.Values, previous *Revision) (*Revision, error) {
	if previous != nil {
		s.client.failedInstall = previous.Manifest
	}
	if err := s.try(loaded, values, nil); err != nil {
		return nil, err
	}
	return s.render(loaded, false, s.install(values, previous != nil, false))
}

// Upgrade makes the revision after previous.
func (s *Session) Upgrade(loaded *chart.Chart, values input.Values, previous *Revision) (*Revision, error) {
	if err := s.try(loaded, values, previous); err != nil {
		return nil, err
	}
	return s.render(loaded, false, s.upgrade(values, false))
}

// DryRun returns the revisions that an install and an upgrade would make, and writes nothing.
func (s *Session) DryRun(loaded *chart.Chart, values input.Values, previous *Revision) (installed, upgraded *Revision, err error) {
	for _, after := range []*Revision{nil, previous} {
		if err := s.try(loaded, values, after); err != nil {
			return nil, nil, err
		}
	}
	installed, err = s.render(loaded, true, s.install(values, true, true))
	if err != nil {
		return nil, nil, err
	}
	upgraded, err = s.render(loaded, true, s.upgrade(values, true))
	return installed, upgraded, err
}

func dryRunOption(dryRun bool) string {
	if dryRun {
		return "server" // So that `lookup` works.
	}
	return "none"
}

func (s *Session) install(values input.Values, replace, dryRun bool) renderer {
	return func(config *action.Configuration, content *helmchart.Chart, post postrender.PostRenderer) (*helm.Release, error) {
		install := action.NewInstall(config)
		install.ReleaseName = s.name.Name
		install.Namespace = s.name.Namespace
		install.Description = s.Description
		install.Replace = replace
		install.SkipCRDs = true
		install.DryRunOption = dryRunOption(dryRun)
		install.Wait = s.Wait
		install.WaitForJobs = s.WaitForJobs
		install.Timeout = s.Timeout
		install.DisableHooks = s.DisableHooks
		install.SubNotes = s.SubchartNotes
		install.TakeOwnership = s.TakeOwnership || dryRun
		install.PostRenderer = post
		install.SkipSchemaValidation = s.SkipSchemaValidation
		return install.Run(content, values)
	}
}

func (s *Session) upgrade(values input.Values, dryRun bool) renderer {
	return func(config *action.Configuration, content *helmchart.Chart, post postrender.PostRenderer) (*helm.Release, error) {
		upgrade := action.NewUpgrade(config)
		upgrade.Namespace = s.name.Namespace
		upgrade.Description = s.Description
		upgrade.MaxHistory = s.MaxHistory
		// With neither flag, Helm keeps the old values when the last one is removed from the configuration.
		upgrade.ReuseValues = s.ReuseValues
		upgrade.ResetValues = !s.ReuseValues
		upgrade.DryRunOption = dryRunOption(dryRun)
		upgrade.Wait = s.Wait
		upgrade.WaitForJobs = s.WaitForJobs
		upgrade.Timeout = s.Timeout
		upgrade.SkipSchemaValidation = s.SkipSchemaValidation
		upgrade.DisableHooks = s.DisableHooks
		upgrade.SubNotes = s.SubchartNotes
		upgrade.TakeOwnership = s.TakeOwnership || dryRun
		upgrade.PostRenderer = post
		upgrade.Force = s.Force
		upgrade.Recreate = s.RecreatePods
		upgrade.CleanupOnFail = s.CleanupOnFail
		return upgrade.Run(s.name.Name, content, values)
	}
}

// Rollback makes a revision like an earlier one, and waits for it.
func (s *Session) Rollback(to *Revision) error {
	return cmp.Or(s.run(func(config *action.Configuration) error {
		rollback := action.NewRollback(config)
		rollback.Version = to.Number
		rollback.MaxHistory = s.MaxHistory
		rollback.Wait = true
		rollback.WaitForJobs = s.WaitForJobs
		rollback.Timeout = s.Timeout
		rollback.DisableHooks = s.DisableHooks
		rollback.Force = s.Force
		rollback.Recreate = s.RecreatePods
		return rollback.Run(s.name.Name)
	}))
}

// ErrAroundRemoval is in the errors of an uninstall that are not the guard's. Most are those of a delete hook.
var ErrAroundRemoval = errors.New("uninstalling")

// Uninstall runs the delete hooks around the guard's removal of the last revision's objects. It keeps the records:
// purging is what fails with "release: not found" when one vanishes meanwhile. They are about to go, so what they say
// does not matter.
func (s *Session) Uninstall() error {
	err, _ := s.run(func(config *action.Configuration) error {
		uninstall := action.NewUninstall(config)
		uninstall.KeepHistory = true
		uninstall.DisableHooks = s.DisableHooks
		uninstall.Timeout = s.Timeout
		_, err := uninstall.Run(s.name.Name)
		return err
	})
	if err == nil || s.client.uninstallErr != nil || errors.Is(err, driver.ErrReleaseNotFound) {
		return s.client.uninstallErr
	}
	return fmt.Errorf("%w: %w", ErrAroundRemoval, err)
}

// WaitReady waits until a revision's objects are ready.
func (s *Session) WaitReady(revision *Revision) error {
	list, err := s.client.Build(strings.NewReader(revision.Manifest), false)
	if err != nil {
		return err
	}
	return s.client.waitReady(list, s.Timeout, s.WaitForJobs)
}
