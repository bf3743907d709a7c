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
	List(ctx context.Context, scope Scope, kind Kind) ([]Thing, error)
	// Delete succeeds for a thing that is gone.
	Delete(ctx context.Context, thing Thing) error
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

// Outcome is valid after an error too.
type Outcome struct {
	// Deleted names what was deleted, or in a dry run would be. Kept has each thing with its reason.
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

// Sweep deletes the cluster's litter, one kind at a time, until a listing shows none. It asks EKS before every round,
// since a new cluster may take the name at any time.
func Sweep(ctx context.Context, cloud Cloud, job Job) (Outcome, error) {
	s := &sweep{Job: job, cloud: cloud, deleted: map[key]bool{}}
	s.Listing = Listing{Unseen: map[Kind]bool{}, refused: map[key]string{}, deletedBalancers: map[string]bool{}}
	started := time.Now()
	for pause := 250 * time.Millisecond; ; {
		settled := len(s.deleted) + len(s.refused)
		blockers, err := s.round(ctx)
		if err != nil || len(blockers) == 0 {
			return s.Outcome, err
		}
		if len(s.deleted)+len(s.refused) > settled {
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

// round returns what keeps the sweep from being complete.
func (s *sweep) round(ctx context.Context) (blockers []string, err error) {
	presence, err := s.cloud.Presence(ctx, s.Cluster)
	switch {
	case s.noteDenial(err):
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
	s.Kept = nil
	var due []Choice
	for _, choice := range Choose(s.Scope, s.Listing) {
		switch {
		case choice.Verdict == Keep:
			s.Kept = append(s.Kept, choice.String()+": "+choice.Reason)
		case s.DryRun && s.isLitter(choice.Thing):
			s.Deleted = append(s.Deleted, choice.String())
		case !s.DryRun && (len(due) == 0 || due[0].Kind == choice.Kind):
			due = append(due, choice)
		}
	}
	for _, choice := range due {
		blockers = append(blockers, choice.String()+" "+s.carryOut(ctx, choice))
	}
	return blockers, ctx.Err()
}

// outlast makes a passing error a blocker, to be tried again until the time-out.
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
		things, err := s.cloud.List(ctx, s.Scope, kind)
		s.Unseen[kind] = s.noteDenial(err)
		if s.Unseen[kind] {
			continue
		} else if err != nil {
			return err
		}
		s.Things = append(s.Things, things...)
	}
	return nil
}

// carryOut returns how things stand with the thing.
func (s *sweep) carryOut(ctx context.Context, choice Choice) string {
	if choice.Verdict == Await {
		return "is still there"
	}
	err := s.cloud.Delete(ctx, choice.Thing)
	switch {
	case s.noteDenial(err):
		s.refused[choice.key()] = deniedAction(err) + " is not allowed"
	case isRefusal(err), isInUse(err) && len(s.Denied) > 0:
		s.refused[choice.key()] = brief(err)
	case err != nil:
		return "cannot be deleted: " + brief(err)
	case !s.deleted[choice.key()]:
		tflog.Info(ctx, "deleted "+choice.String())
		s.deleted[choice.key()], s.Deleted = true, append(s.Deleted, choice.String())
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
