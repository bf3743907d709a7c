package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// Presence is what EKS says of a cluster.
type Presence int

// The answers. The zero value allows nothing.
const (
	Exists Presence = iota
	Deleting
	Gone
)

// Cloud is one account and region. *AWS is one.
type Cloud interface {
	Presence(ctx context.Context, cluster string) (Presence, error)
	List(ctx context.Context, scope Scope, kind Kind) ([]Resource, error)
	// Delete succeeds for a resource that is gone.
	Delete(ctx context.Context, thing Resource) error
}

// Job is one clean-up.
type Job struct {
	Scope
	DryRun bool
	// Timeout is zero for none.
	Timeout time.Duration
}

// ErrClusterExists ends a sweep.
var ErrClusterExists = errors.New("EKS still has the cluster")

// Outcome is what a clean-up has deleted and left. It is valid after an error too.
type Outcome struct {
	// Deleted names what was deleted, or in a dry run would be. Kept has each resource with its reason.
	Deleted, Kept []string
	// Denied names the IAM actions that were refused.
	Denied []string
}

type sweep struct {
	Job
	Outcome
	Listing
	cloud   Cloud
	deleted map[key]bool
}

const longestPause = 10 * time.Second

// Sweep deletes the cluster's leftovers, one kind at a time, until a listing shows none. It asks EKS before every round,
// since a new cluster may take the name at any time.
func Sweep(ctx context.Context, cloud Cloud, job Job) (Outcome, error) {
	s := &sweep{Job: job, cloud: cloud, deleted: map[key]bool{}}
	s.Listing = Listing{Unseen: map[Kind]bool{}, refused: map[key]string{}, deletedBalancers: map[string]bool{}}
	started := time.Now()
	for pause := 250 * time.Millisecond; ; {
		settledBefore := s.settled()
		blockers, err := s.round(ctx)
		if err != nil || len(blockers) == 0 {
			return s.Outcome, err
		}
		if s.settled() > settledBefore {
			continue
		}
		if job.Timeout > 0 && time.Since(started) >= job.Timeout {
			return s.Outcome, fmt.Errorf("timed out after %s: %s\nRun the destroy again, or raise timeout", job.Timeout, strings.Join(blockers, "; "))
		}
		select {
		case <-ctx.Done():
			return s.Outcome, ctx.Err()
		case <-time.After(pause):
			pause = min(2*pause, longestPause)
		}
	}
}

// round lists and deletes once, and returns what still keeps the clean-up from being complete.
func (s *sweep) round(ctx context.Context) (blockers []string, err error) {
	presence, err := s.cloud.Presence(ctx, s.Cluster)
	isDenied := s.noteDenial(err)
	switch {
	case isDenied:
		return nil, nil
	case err != nil:
		return outlast(err)
	case presence == Exists:
		return nil, ErrClusterExists
	case presence == Deleting:
		return []string{"EKS is still deleting cluster " + s.Cluster}, nil
	case s.GoneAt.IsZero():
		s.GoneAt = time.Now()
	}
	if err := s.list(ctx); err != nil {
		return outlast(err)
	}
	choices := Choose(s.Scope, s.Listing)
	s.Kept = nil
	var due []Choice
	for _, choice := range choices {
		switch {
		case choice.Verdict == Keep:
			s.Kept = append(s.Kept, choice.String()+": "+choice.Reason)
		case !s.DryRun:
			due = append(due, choice)
		case s.isLeftover(choice.Resource):
			s.Deleted = append(s.Deleted, choice.String())
		}
	}
	return s.carryOutAll(ctx, due), ctx.Err()
}

// carryOutAll deletes kind by kind, and stops after the first kind in which it makes progress. A kind that is stuck
// holds up only what it uses.
func (s *sweep) carryOutAll(ctx context.Context, due []Choice) (blockers []string) {
	settledBefore := s.settled()
	for i, choice := range due {
		isNextKind := i > 0 && choice.Kind != due[i-1].Kind
		if isNextKind && s.settled() > settledBefore {
			break
		}
		blockers = append(blockers, choice.String()+" "+s.carryOut(ctx, choice))
	}
	return blockers
}

// settled counts the resources about which nothing more is to be done.
func (s *sweep) settled() int { return len(s.deleted) + len(s.refused) }

// outlast turns a temporary error into a blocker, which is tried again until the time-out.
func outlast(err error) ([]string, error) {
	if isPassing(err) {
		return []string{err.Error()}, nil
	}
	return nil, err
}

func (s *sweep) list(ctx context.Context) error {
	s.Things = nil
	for kind := Instance; kind <= LogGroup; kind++ {
		if s.Unseen[kind] {
			continue
		}
		resources, err := s.cloud.List(ctx, s.Scope, kind)
		s.Unseen[kind] = s.noteDenial(err)
		if s.Unseen[kind] {
			continue
		} else if err != nil {
			return err
		}
		s.Things = append(s.Things, resources...)
	}
	return nil
}

// carryOut acts on one choice, and describes the state in which that leaves the resource.
func (s *sweep) carryOut(ctx context.Context, choice Choice) string {
	s.endedAddresses = append(s.endedAddresses, choice.Addresses...)
	if choice.Verdict == Await || choice.InUse {
		return "is still there"
	}
	err := s.cloud.Delete(ctx, choice.Resource)
	isDenied := s.noteDenial(err)
	switch {
	case isDenied:
		s.refused[choice.key()] = deniedAction(err) + " is not allowed"
	case choice.Kind == LoadBalancer && isInUse(err):
		// An endpoint service does not let go by itself.
		s.refused[choice.key()] = brief(err)
	case isRefusal(err), isInUse(err) && len(s.Denied) > 0:
		s.refused[choice.key()] = brief(err)
	case err != nil:
		return "cannot be deleted: " + brief(err)
	case !s.deleted[choice.key()]:
		tflog.Info(ctx, "deleted "+choice.String())
		s.deleted[choice.key()] = true
		s.Deleted = append(s.Deleted, choice.String())
		if choice.Kind.balancesLoad() {
			s.deletedBalancers[choice.Name] = true
		}
	}
	return "is still there"
}

func (s *sweep) noteDenial(err error) (denied bool) {
	action := deniedAction(err)
	if action != "" && !slices.Contains(s.Denied, action) {
		s.Denied = append(s.Denied, action)
	}
	return action != ""
}
