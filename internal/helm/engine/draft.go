package engine

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	helm "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Draft is a revision that was rendered, and is not going to be made. Unlike Helm's dry run, it needs neither the
// CRDs of its objects nor a release that is at rest.
type Draft struct {
	Revision *Revision
	// LookedUp is the content of the Secrets that the templates have read.
	LookedUp redact.Secrets
}

// Hook is an object that Helm creates around an operation.
type Hook struct {
	Object *kube.Object
	Events []string
	// DeletedBefore and DeletedAfter say when Helm deletes the object around a run that succeeds.
	DeletedBefore, DeletedAfter bool
}

// EventsOf returns the hook's events that belong to an operation, such as "upgrade".
func (h Hook) EventsOf(operation string) []string {
	return slices.DeleteFunc(slices.Clone(h.Events), func(event string) bool { return !strings.HasSuffix(event, "-"+operation) })
}

// Hooks returns the revision's hooks, as far as they can be read.
func (r *Revision) Hooks() (hooks []Hook) {
	for _, hook := range r.record.Hooks {
		var events []string
		for _, event := range hook.Events {
			events = append(events, event.String())
		}
		decoded, _ := kube.Decode(hook.Manifest) // Helm reports that when the hook is due.
		for _, object := range decoded {
			// Helm deletes no CRD that is a hook.
			mayDelete := !kube.RefOf(object).IsCRD()
			before := len(hook.DeletePolicies) == 0 || slices.Contains(hook.DeletePolicies, helm.HookBeforeHookCreation)
			after := slices.Contains(hook.DeletePolicies, helm.HookSucceeded)
			hooks = append(hooks, Hook{Object: object, Events: events, DeletedBefore: mayDelete && before, DeletedAfter: mayDelete && after})
		}
	}
	return hooks
}

// Check makes the checks that Helm makes before it renders the revision after previous.
func (s *Session) Check(loaded *chart.Chart, values input.Values, previous *Revision) error {
	loaded, trial, err := s.trial(loaded, values, previous)
	if err != nil {
		return err
	}
	if s.client.cluster == nil {
		return loaded.Check(trial.Values, "", s.SkipSchemaValidation)
	}
	return loaded.Check(trial.Values, trial.Capabilities.KubeVersion.Version, s.SkipSchemaValidation)
}

// Draft renders the revision after previous. Without one, that is an install.
func (s *Session) Draft(loaded *chart.Chart, values input.Values, previous *Revision) (Draft, error) {
	loaded, trial, err := s.trial(loaded, values, previous)
	if err != nil {
		return Draft{}, err
	}
	return s.draft(loaded, trial)
}

func (s *Session) draft(loaded *chart.Chart, trial chart.Trial) (Draft, error) {
	rendering, err := loaded.Render(s.client.ctx, trial)
	s.Hide(rendering.LookedUp)
	if err != nil {
		return Draft{}, err
	}
	maps.DeleteFunc(rendering.Files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	hooks, documents, err := releaseutil.SortManifests(rendering.Files, nil, releaseutil.InstallOrder)
	if err != nil {
		return Draft{}, err
	}
	manifest := new(bytes.Buffer)
	for _, document := range documents {
		fmt.Fprintf(manifest, "---\n# Source: %s\n%s\n", document.Name, document.Content)
	}
	post, err := s.postRenderer(false)
	if err == nil {
		manifest, err = post.Run(manifest)
	}
	if err != nil {
		return Draft{}, err
	}
	revision := &Revision{Number: trial.Release.Revision, Manifest: manifest.String(), Values: trial.Values, record: &helm.Release{Hooks: hooks}}
	return Draft{Revision: revision, LookedUp: rendering.LookedUp}, nil
}

// Sketch describes a render in which the secret values are replaced by others. What comes out the same does not depend
// on them.
type Sketch struct {
	Chart  *chart.Chart
	Values input.Values
	// Number is that of the revision, which is an install if it is 1.
	Number int
	// Blind leaves out look-ups and the post-renderer, either of which may bring a secret in.
	Blind bool
}

// Sketch renders with such replaced values, and returns as many objects as it can. A replaced value may well make a
// chart fail.
func (s *Session) Sketch(sketch Sketch) (all []*kube.Object) {
	_, trial, err := s.trial(sketch.Chart, sketch.Values, nil)
	if err != nil {
		return nil
	}
	trial.Release.Revision = sketch.Number
	trial.Release.IsInstall = sketch.Number == 1
	trial.Release.IsUpgrade = sketch.Number > 1
	trial.DisguisesSecrets = true
	var texts []string
	if sketch.Blind {
		trial.Cluster = nil
		rendering, _ := sketch.Chart.Render(s.client.ctx, trial)
		texts = slices.Collect(maps.Values(rendering.Files))
	} else if draft, err := s.draft(sketch.Chart, trial); err == nil {
		texts = []string{draft.Revision.Manifest}
	}
	for _, text := range texts {
		for _, document := range releaseutil.SplitManifests(text) {
			decoded, _ := kube.Decode(document)
			all = append(all, decoded...)
		}
	}
	return all
}

// Chart returns the chart that the revision was made from, as far as its record has it. later may be nil.
func (r *Revision) Chart(later *chart.Chart) *chart.Chart {
	return chart.FromRecord(r.record.Chart, later)
}

// CRDs returns the objects in the crds/ of the revision's chart. A record has none of the subcharts.
func (r *Revision) CRDs() (crds []*kube.Object) {
	for _, file := range r.record.Chart.CRDObjects() {
		decoded, _ := kube.Decode(string(file.File.Data)) // What cannot be read was never installed.
		crds = append(crds, decoded...)
	}
	return crds
}
