// Package dryrun asks the API server about a write without making it, and says what its answer means.
package dryrun

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Verdict is what the answer to a dry run says about the write.
type Verdict int

// The verdicts.
const (
	Accepted Verdict = iota
	// Premature means that the object needs another, which may well exist by the time of the write.
	Premature
	// Unchecked means that the server would not say.
	Unchecked
	Refused
)

// The server gives these causes the same codes as a refusal, so only its words tell them apart.
var (
	needsAnother = regexp.MustCompile(`not found|was found|is being terminated|definition is terminating|status unknown for quota`)
	willNotSay   = regexp.MustCompile(`failed calling webhook|does not support dry run|User ".*" cannot \w+ resource`)
	// A field that server-side apply cannot place is answered with a 500.
	unplaceable = regexp.MustCompile(`failed to create typed patch object`)
)

// Judge gives the verdict on an answer.
func Judge(err error) Verdict {
	var answer apierrors.APIStatus
	switch {
	case err == nil:
		return Accepted
	case kube.IsUnserved(err), apierrors.IsNotFound(err), kube.IsContended(err):
		return Premature
	case !errors.As(err, &answer), willNotSay.MatchString(err.Error()), apierrors.IsUnauthorized(err), apierrors.IsTooManyRequests(err):
		return Unchecked
	case apierrors.IsForbidden(err) && needsAnother.MatchString(err.Error()):
		return Premature
	case answer.Status().Code >= http.StatusInternalServerError && !unplaceable.MatchString(err.Error()):
		return Unchecked
	}
	return Refused
}

// Timeout is a little more than a webhook's default time-out.
const Timeout = 12 * time.Second

// slow is the time after which a dry run that the server would not answer counts as timed out.
const slow = Timeout / 4

// Request sends a dry run.
type Request func(context.Context) (*kube.Object, error)

// Answer is what the server made of a Request.
type Answer struct {
	Verdict
	// Object is the result of a write that is accepted, and Cause the server's error about any other.
	Object *kube.Object
	Cause  error
	// TimedOut means that others like it would take as long, and say no more.
	TimedOut bool
}

// Ask sends a request within Timeout.
func Ask(ctx context.Context, request Request) Answer {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	started := time.Now()
	object, err := request(ctx)
	verdict := Judge(err)
	return Answer{Verdict: verdict, Object: object, Cause: err, TimedOut: verdict == Unchecked && time.Since(started) > slow}
}

// StartedFrom tells whether a dry run was made on the same version of an object as live.
func StartedFrom(result, live *kube.Object) bool {
	return result.GetResourceVersion() == live.GetResourceVersion()
}
