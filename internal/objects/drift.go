package objects

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Drift modes.
const (
	DriftCorrect = "correct"
	DriftWarn    = "warn"
	DriftOff     = "off"
)

// DriftPolicy is a `drift` attribute. Its zero value corrects everything.
type DriftPolicy struct {
	Mode   string        `tfsdk:"mode"`
	Ignore []DriftIgnore `tfsdk:"ignore"`
}

// DriftIgnore exempts paths, or whole objects if it has none. An empty kind or name matches every one.
type DriftIgnore struct {
	Kind  string   `tfsdk:"kind"`
	Name  string   `tfsdk:"name"`
	Paths []string `tfsdk:"paths"`
}

// Corrects tells whether drift is to be repaired.
func (p DriftPolicy) Corrects() bool { return p.Mode == "" || p.Mode == DriftCorrect }

// Watches tells whether an object's drift counts at all.
func (p DriftPolicy) Watches(ref kube.Ref) bool {
	_, whole := p.ignored(ref)
	return p.Mode != DriftOff && !whole
}

func (p DriftPolicy) ignored(ref kube.Ref) (paths []string, whole bool) {
	for _, rule := range p.Ignore {
		if (rule.Kind == "" || strings.EqualFold(rule.Kind, ref.Kind)) && (rule.Name == "" || rule.Name == ref.Name) {
			paths, whole = append(paths, rule.Paths...), whole || len(rule.Paths) == 0
		}
	}
	return paths, whole
}

// target returns what to write for want: its stated fields, with ignored paths as they are in live.
func (p DriftPolicy) target(want, live *kube.Object) *kube.Object {
	target := stated(want)
	if live != nil {
		paths, _ := p.ignored(kube.RefOf(want))
		for _, pointer := range paths {
			copyLive("", target.Object, live.Object, strings.Split(pointer, "/")[1:])
		}
	}
	return target
}

// dryRunTimeout is a little more than a webhook's default time-out.
const dryRunTimeout = 12 * time.Second

// driftOf returns the paths at which live is not as wanted.
func (o *observer) driftOf(ctx context.Context, want, live *kube.Object) ([]string, error) {
	ref := kube.RefOf(want)
	// Fields of two API versions cannot be compared.
	if !o.Drift.Watches(ref) || live.GetAPIVersion() != want.GetAPIVersion() {
		return nil, nil
	}
	target := o.Drift.target(want, live)
	keepPatched(target, live)
	if _, stated := replicasOf(target); stated {
		if err := o.keepAutoscaled(ctx, o.cluster, target, live); err != nil {
			return nil, err
		}
	}
	ignored, _ := o.Drift.ignored(ref)
	paths := outside(ignored, unmet("", target.Object, live.Object))
	if (len(paths) > 0 || o.Holder.sharesFields(live)) && !o.noDryRuns.Load() {
		repaired, err := o.rehearse(ctx, target, live)
		if err != nil {
			return nil, fmt.Errorf("comparing %s: %w", ref, err)
		}
		if repaired != nil {
			for i, pointer := range ignored {
				ignored[i] = pointerInLive(pointer, target.Object, live.Object)
			}
			paths = outside(ignored, differences("", withoutOurMarks(repaired).Object, withoutOurMarks(live).Object))
		}
	}
	return paths, nil
}

// rehearse returns what a repair would give, or nil where the server will not say. The local comparison then stands:
// a plan and a destroy must not depend on a webhook.
func (o *observer) rehearse(ctx context.Context, target, live *kube.Object) (*kube.Object, error) {
	limited, cancel := context.WithTimeout(ctx, dryRunTimeout)
	defer cancel()
	options := o.Holder.writeOptions(live)
	options.DryRun = true
	repaired, err := o.cluster.Write(limited, target, options)
	var answer apierrors.APIStatus
	switch {
	case err == nil:
		return repaired, nil
	case ctx.Err() == nil && limited.Err() != nil, strings.Contains(err.Error(), "failed calling webhook"):
		o.noDryRuns.Store(true)
		return nil, nil
	case errors.As(err, &answer) && !apierrors.IsUnauthorized(err):
		return nil, nil
	}
	return nil, err
}

func withoutOurMarks(object *kube.Object) *kube.Object {
	object = stated(object)
	annotations := object.GetAnnotations()
	for key := range annotations {
		if strings.HasPrefix(key, "capt.terraform/") {
			delete(annotations, key)
		}
	}
	// An empty map stays, so that a difference names its key.
	object.SetAnnotations(map[string]string{})
	kube.Annotate(object, annotations)
	return object
}

const shownPaths = 8

func describeDrift(paths []string) string {
	if len(paths) > shownPaths {
		return fmt.Sprintf("differs at %s and %d more", strings.Join(paths[:shownPaths], ", "), len(paths)-shownPaths)
	}
	return "differs at " + strings.Join(paths, ", ")
}

// cleansItselfUp tells whether object is a Job that the cluster deletes when it ends.
func cleansItselfUp(object *kube.Object) bool {
	spec, _ := object.Object["spec"].(kube.Fields)
	return object.GetKind() == "Job" && spec["ttlSecondsAfterFinished"] != nil
}
