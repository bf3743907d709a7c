package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
)

var (
	// ErrClusterGone means that EKS no longer has the cluster in the account and region where it was last seen.
	ErrClusterGone = errors.New("the cluster no longer exists")
	// ErrUnreachable means that there is no way to ask the cluster. IsUnreachable also finds one that was asked and is silent.
	ErrUnreachable = errors.New("the cluster cannot be reached")
)

// noAnswerError marks a request to an API server that got no HTTP response.
type noAnswerError struct{ cause error }

func (e *noAnswerError) Error() string { return "the cluster does not answer: " + e.cause.Error() }

func (e *noAnswerError) Unwrap() error { return e.cause }

func markNoAnswer(err error) error {
	var opErr *net.OpError
	var netErr net.Error
	// A TLS alert is an answer: the server refuses the client's certificate.
	failed := errors.As(err, &opErr) && opErr.Op != "remote error"
	timedOut := errors.As(err, &netErr) && netErr.Timeout()
	brokeOff := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if failed || timedOut || brokeOff {
		return &noAnswerError{cause: err}
	}
	return err
}

// IsUnreachable tells whether the cluster gave no answer at all. A refusal or a 5xx is an answer.
func IsUnreachable(err error) bool {
	var noAnswer *noAnswerError
	return errors.As(err, &noAnswer) || errors.Is(err, ErrUnreachable)
}

// IsUnauthorized tells whether the cluster rejected the credentials.
func IsUnauthorized(err error) bool { return apierrors.IsUnauthorized(err) }

// Final marks an error that ends a Poll whatever its cause.
func Final(err error) error { return final{err} }

type final struct{ error }

func (f final) Unwrap() error { return f.error }

// isPassing tells whether an error may go away by itself, so that a wait should go on.
func isPassing(err error) bool {
	if errors.As(err, new(final)) {
		return false
	}
	var status apierrors.APIStatus
	isServerError := errors.As(err, &status) && status.Status().Code >= 500
	return IsUnreachable(err) || isServerError || apierrors.IsTooManyRequests(err)
}

// locateTimeout bounds the look-up of a cluster whose endpoint is given, since work does not depend on it.
const locateTimeout = 5 * time.Second

// Locate returns where an EKS cluster lives, or nil for other clusters and when EKS does not say.
func (p *Pool) Locate(ctx context.Context, access *Access) *eks.Location {
	access = cmp.Or(access, p.fallback)
	if access == nil || access.EKS == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, locateTimeout)
	defer cancel()
	found, err := p.aws.Describe(ctx, *access.EKS)
	if err != nil {
		return nil
	}
	return &found.Location
}

// Revisit runs work in a cluster that was used before. For an EKS cluster that was last seen at seenAt it returns
// ErrClusterGone if the cluster was deleted, and refuses any other cluster in its place.
func (p *Pool) Revisit(ctx context.Context, access *Access, seenAt *eks.Location, work func(*Cluster) error) error {
	own := access
	access = cmp.Or(access, p.fallback)
	// A resource's own `cluster` is in its state, so only the provider's can come to name another cluster unseen.
	wasInEKS := access != nil && access.EKS != nil && seenAt != nil
	tracked := wasInEKS && (own == nil || own.EKS.Name == seenAt.Name)
	if tracked {
		if err := p.checkLocation(ctx, access, *seenAt); err != nil {
			return err
		}
	}
	cluster, err := p.Connect(ctx, access)
	if err == nil {
		err = work(cluster)
	}
	if tracked && IsUnreachable(err) {
		// The wait for an answer may have used up ctx.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), locateTimeout)
		defer cancel()
		found, lookupErr := p.aws.DescribeAfresh(ctx, *access.EKS)
		if errors.Is(judgePresence(*seenAt, found, lookupErr), ErrClusterGone) {
			return ErrClusterGone
		}
	}
	return err
}

func (p *Pool) checkLocation(ctx context.Context, access *Access, seenAt eks.Location) error {
	renamed := seenAt.Name != access.EKS.Name
	if !renamed && access.Host != "" {
		return nil
	}
	former := *access.EKS
	former.Name = seenAt.Name
	found, lookupErr := p.aws.Describe(ctx, former)
	if err := cmp.Or(judgePresence(seenAt, found, lookupErr), lookupErr); err != nil || !renamed {
		return err
	}
	return fmt.Errorf("the provider's cluster.eks.name is now %s, but this resource is on %s\n"+
		"Name that cluster again, in the provider or in a provider alias. To leave the resource behind instead, run `terraform state rm`",
		access.EKS.Name, seenAt)
}

func judgePresence(seenAt eks.Location, found eks.Description, lookupErr error) error {
	asked := found.Location
	var notFound *eks.NotFoundError
	switch {
	case errors.As(lookupErr, &notFound) && notFound.Location == seenAt:
		return ErrClusterGone
	case notFound != nil:
		asked = notFound.Location
	case lookupErr != nil || asked == seenAt:
		return nil
	}
	return fmt.Errorf("the AWS credentials are for account %s, region %s, but this resource is on %s\n"+
		"Use credentials for that account and region. To leave the resource behind instead, run `terraform state rm`",
		asked.Account, asked.Region, seenAt)
}
