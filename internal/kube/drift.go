package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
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

func (p DriftPolicy) ignored(ref Ref) (paths []string, whole bool) {
	for _, rule := range p.Ignore {
		if (rule.Kind == "" || strings.EqualFold(rule.Kind, ref.Kind)) && (rule.Name == "" || rule.Name == ref.Name) {
			paths, whole = append(paths, rule.Paths...), whole || len(rule.Paths) == 0
		}
	}
	return paths, whole
}

// target returns what to write for desired: its stated fields, with ignored paths as they are in live.
func (p DriftPolicy) target(desired, live *Object) *Object {
	target := stated(desired)
	if live != nil {
		paths, _ := p.ignored(RefOf(desired))
		for _, pointer := range paths {
			adopt(target.Object, live.Object, strings.Split(pointer, "/")[1:])
		}
	}
	return target
}

// Drift is an object that is not as it was written. It shows paths and never values.
type Drift struct {
	Ref Ref
	// Paths is empty if the object is missing.
	Paths  []string
	target *Object
}

const shownPaths = 8

func (d Drift) String() string {
	switch {
	case len(d.Paths) == 0:
		return d.Ref.String() + " is missing"
	case len(d.Paths) > shownPaths:
		return fmt.Sprintf("%s differs at %s and %d more", d.Ref, strings.Join(d.Paths[:shownPaths], ", "), len(d.Paths)-shownPaths)
	}
	return d.Ref.String() + " differs at " + strings.Join(d.Paths, ", ")
}

// Describe returns one line per drifted object.
func Describe(drifts []Drift) []string {
	lines := make([]string, len(drifts))
	for i, drift := range drifts {
		lines[i] = drift.String()
	}
	return lines
}

// Writer is who wrote a set of objects.
type Writer struct {
	// Managers are prefixes of its field managers. Repairs use the first.
	Managers []string
	// Ceded tells whether a live object now belongs to somebody else.
	Ceded func(*Object) bool
	// Lenient is for objects that were not written by server-side apply, which refuses the unknown fields and
	// repeated list keys that other writes accept.
	Lenient bool
}

// concurrentReads bounds the requests that one resource has under way.
const concurrentReads = 8

// FindDrift reads each object once, and dry-runs only those that look changed.
func (c *Cluster) FindDrift(ctx context.Context, objects []*Object, writer Writer, policy DriftPolicy) ([]Drift, error) {
	if policy.Mode == DriftOff {
		return nil, nil
	}
	found := make([]Drift, len(objects))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for i, object := range objects {
		if _, whole := policy.ignored(RefOf(object)); !whole {
			group.Go(func() (err error) {
				found[i], err = c.driftOf(ctx, object, writer, policy)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, SecretsIn(objects).HideIn(err)
	}
	return slices.DeleteFunc(found, func(d Drift) bool { return d.target == nil }), nil
}

func (c *Cluster) driftOf(ctx context.Context, desired *Object, writer Writer, policy DriftPolicy) (Drift, error) {
	ref := RefOf(desired)
	live, err := c.Get(ctx, ref)
	if err != nil {
		return Drift{}, err
	}
	drift := Drift{Ref: ref, target: policy.target(desired, live)}
	switch {
	case live == nil && cleansItselfUp(desired):
		return Drift{}, nil
	case live == nil:
		return drift, nil
	case writer.Ceded(live), live.GetAPIVersion() != desired.GetAPIVersion():
		// Fields of two API versions cannot be compared.
		return Drift{}, nil
	}
	if drift.Paths = unmet("", drift.target.Object, live.Object); len(drift.Paths) == 0 && !writer.sharesFields(live) {
		return Drift{}, nil
	}
	switch repaired, err := c.write(ctx, drift.target, writer, true); {
	case err == nil:
		drift.Paths = differences("", stated(repaired).Object, stated(live).Object)
	case !apierrors.IsInvalid(err) && !apierrors.IsForbidden(err):
		// Where the server will not rehearse the repair, the local comparison stands.
		return Drift{}, fmt.Errorf("comparing %s: %w", ref, err)
	}
	ignored, _ := policy.ignored(ref)
	drift.Paths = slices.DeleteFunc(drift.Paths, func(path string) bool {
		return slices.ContainsFunc(ignored, func(prefix string) bool { return strings.HasPrefix(path+"/", prefix+"/") })
	})
	if len(drift.Paths) == 0 {
		return Drift{}, nil
	}
	return drift, nil
}

// cleansItselfUp tells whether object is a Job that the cluster deletes when it ends.
func cleansItselfUp(object *Object) bool {
	spec, _ := object.Object["spec"].(Fields)
	return object.GetKind() == "Job" && spec["ttlSecondsAfterFinished"] != nil
}

// sharesFields tells whether somebody else has written to the object, other than to its status or scale.
func (w Writer) sharesFields(live *Object) bool {
	for _, entry := range Items(live, "metadata", "managedFields") {
		ours := slices.ContainsFunc(w.Managers, func(prefix string) bool { return strings.HasPrefix(Text(entry, "manager"), prefix) })
		if !ours && Text(entry, "subresource") == "" {
			return true
		}
	}
	return false
}

// Repair writes drifted objects back.
func (c *Cluster) Repair(ctx context.Context, drifts []Drift, writer Writer) error {
	for _, drift := range drifts {
		_, err := c.write(ctx, drift.target, writer, false)
		if apierrors.IsNotFound(err) && len(drift.Paths) == 0 && writer.Lenient {
			_, err = c.Create(ctx, drift.Ref, drift.target)
		}
		if err != nil {
			return SecretsIn([]*Object{drift.target}).HideIn(fmt.Errorf("repairing %s: %w", drift.Ref, err))
		}
	}
	return nil
}

// write makes the live object hold every field of object, whoever set that field last.
func (c *Cluster) write(ctx context.Context, object *Object, writer Writer, dryRun bool) (*Object, error) {
	mapping, err := c.Mapping(ctx, object.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	body, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	patch := func(patchType types.PatchType) (*Object, error) {
		request := locate(c.client.Patch(patchType), mapping, RefOf(object)).Param("fieldManager", writer.Managers[0]).Body(body)
		if patchType == types.ApplyPatchType {
			request = request.Param("force", "true")
		}
		if dryRun {
			request = request.Param("dryRun", "All")
		}
		return sendForObject(ctx, request)
	}
	written, err := patch(types.ApplyPatchType)
	if err == nil || !writer.Lenient || IsUnreachable(err) {
		return written, err
	}
	if written, err = patch(types.StrategicMergePatchType); apierrors.IsUnsupportedMediaType(err) {
		return patch(types.MergePatchType)
	}
	return written, err
}
