package objects

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Action is what is done to one object.
type Action string

// The actions. The first four only concern objects that are wanted.
const (
	Create Action = "create"
	Update Action = "update"
	// UpdateMark brings only our mark up to date.
	UpdateMark Action = "update mark"
	// Foreign is a wanted object that somebody else holds. It stops the apply.
	Foreign Action = "foreign"
	// Keep needs nothing done.
	Keep Action = "keep"
	// Defer puts the write or deletion off to a later apply.
	Defer  Action = "defer"
	Delete Action = "delete"
	// Disown leaves the object and drops our mark.
	Disown Action = "disown"
	// Leave does not touch an object that is not ours to write or delete.
	Leave Action = "leave"
)

// Change is a decision about one object. Its reason completes a sentence that starts with the object, and never quotes a
// value.
type Change struct {
	Ref    kube.Ref
	Action Action
	Reason string
	// Warn means that the user should hear of it.
	Warn bool
	// MayGo marks a Namespace or CRD that stays for another resource of this state, and goes if that lets go too.
	MayGo bool
	// OtherHolders are the ids of the resources for whose holds a Namespace stays.
	OtherHolders []string

	// want is nil for an object that is not wanted.
	want *kube.Object
	// mark is what a write puts on the object, and unmark the annotations that it or a Disown takes off.
	mark   ownership.Mark
	unmark []string
	// adopts means that the object comes from outside, and keeps the fields that are not named.
	adopts bool
	// reruns means that a Create first deletes the Job that is there.
	reruns bool
	// unclaims means that a Disown leaves the object to whoever wants it next.
	unclaims bool
	// successor is the holder that has to create a deleted Job again.
	successor string
	// freeAt is when a foreign object can be taken, if an unfinished create holds it.
	freeAt time.Time
}

// ChangeFor returns a change, still without an action, for an object that is wanted.
func ChangeFor(want *kube.Object) Change { return Change{Ref: kube.RefOf(want), want: want} }

// Wanted returns the object as its author states it, or nil if it is not wanted.
func (c Change) Wanted() *kube.Object { return c.want }

// NextMark returns the mark that a write puts on the object.
func (c Change) NextMark() ownership.Mark { return c.mark }

// IsRerun tells whether a Create first deletes a Job that has failed.
func (c Change) IsRerun() bool { return c.reruns }

func (c Change) String() string { return c.Ref.String() + " " + c.Reason }

// IsWanted tells whether the resource wants the object.
func (c Change) IsWanted() bool { return c.want != nil }

// Writes tells whether the object is created or updated.
func (c Change) Writes() bool { return c.Action == Create || c.Action == Update }

// ChangeSet is the decisions about all of a resource's objects: first the wanted ones, in the order to write them.
type ChangeSet []Change

// With returns the changes that have one of the actions.
func (s ChangeSet) With(actions ...Action) ChangeSet {
	return slices.DeleteFunc(slices.Clone(s), func(c Change) bool { return !slices.Contains(actions, c.Action) })
}

// Unserved returns the wanted objects that wait for their CRDs.
func (s ChangeSet) Unserved() ChangeSet {
	return slices.DeleteFunc(s.With(Defer), func(c Change) bool { return !c.IsWanted() })
}

// Successors returns the holders that have to create deleted Jobs again.
func (s ChangeSet) Successors() (ids []string) {
	for _, change := range s.With(Delete) {
		if change.successor != "" && !slices.Contains(ids, change.successor) {
			ids = append(ids, change.successor)
		}
	}
	return ids
}

// Refs names the objects.
func (s ChangeSet) Refs() []kube.Ref {
	refs := make([]kube.Ref, len(s))
	for i, change := range s {
		refs[i] = change.Ref
	}
	return refs
}

// Digests returns the digest of each wanted object.
func (s ChangeSet) Digests() Digests {
	digests := Digests{}
	for _, change := range s {
		if change.IsWanted() {
			digests[digestKey(change.Ref)] = change.mark.Digest
		}
	}
	return digests
}

// outstanding returns the changes that an apply has to make or would fail on.
func (s ChangeSet) outstanding() ChangeSet { return s.With(Create, Update, Foreign, Delete, Disown) }

// Faults describes what an apply has to do or would fail on.
func (s ChangeSet) Faults() (lines []string) {
	for _, change := range s.outstanding() {
		lines = append(lines, change.String())
	}
	return lines
}

// Drifted describes the drift that is not to be corrected.
func (s ChangeSet) Drifted() []string { return s.With(Keep, UpdateMark).warned() }

// Warnings describes what is left in place though the user may not expect it.
func (s ChangeSet) Warnings() []string { return s.With(Defer, Disown, Leave).warned() }

// warned gives one message for all objects that have the same reason.
func (s ChangeSet) warned() (lines []string) {
	var reasons []string
	refs := map[string][]kube.Ref{}
	for _, change := range s {
		if !change.Warn {
			continue
		}
		if refs[change.Reason] == nil {
			reasons = append(reasons, change.Reason)
		}
		refs[change.Reason] = append(refs[change.Reason], change.Ref)
	}
	for _, reason := range reasons {
		line := refs[reason][0].String() + " " + reason
		for _, other := range refs[reason][1:] {
			line += "\n  " + other.String() + " " + reason
		}
		lines = append(lines, line)
	}
	return lines
}

// ErrHeld is in every refusal to write what somebody else holds.
var ErrHeld = errors.New("held by somebody else")

type heldError string

func (e heldError) Error() string        { return string(e) }
func (e heldError) Is(target error) bool { return target == ErrHeld }

// Held returns an error that is ErrHeld and has only this text.
func Held(format string, args ...any) error { return heldError(fmt.Sprintf(format, args...)) }

// ProtectedError returns the refusal to delete objects.
func ProtectedError(refs []kube.Ref) error {
	return fmt.Errorf(`deletion_policy is "protect", and this change would delete %s; undo it, or apply another deletion_policy first`, kube.Names(refs))
}

// Refusal says why the changes must not be started, or is nil.
func (s ChangeSet) Refusal(policy Policy) error {
	if foreign := s.With(Foreign); len(foreign) > 0 {
		return Held("%s", foreign[0])
	}
	deletions := slices.DeleteFunc(slices.Clone(s), func(c Change) bool { return c.Action != Delete && !c.reruns })
	if len(deletions) > 0 && policy == PolicyProtect {
		return ProtectedError(deletions.Refs())
	}
	return nil
}

// Log records each decision that is more than to keep an object.
func (s ChangeSet) Log(ctx context.Context) {
	for _, change := range s {
		if change.Action != Keep || change.Warn {
			LogDecision(ctx, change.Ref.String(), string(change.Action), change.Reason)
		}
	}
}

// LogDecision records one decision about anything.
func LogDecision(ctx context.Context, object, action, reason string) {
	tflog.Info(ctx, "decided", map[string]any{"object": object, "action": action, "reason": reason})
}

// Is returns a copy of the change with an action, and the reason for it.
func (c Change) Is(action Action, reason string, args ...any) Change {
	c.Action = action
	c.Reason = fmt.Sprintf(reason, args...)
	return c
}

// WithWarning returns the change as one that the user is told of.
func (c Change) WithWarning() Change {
	c.Warn = true
	return c
}
