package objects

import (
	"errors"
	"net/http"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// verdict is what the answer to a dry run says about the write.
type verdict int

const (
	accepted verdict = iota
	// premature means that the object needs another, which may well exist by the time of the write.
	premature
	// unchecked means that the server would not say.
	unchecked
	refused
)

// The server gives these causes the same codes as a refusal, so only its words tell them apart.
var (
	needsAnother = regexp.MustCompile(`not found|was found|is being terminated|definition is terminating|status unknown for quota`)
	willNotSay   = regexp.MustCompile(`failed calling webhook|does not support dry run|User ".*" cannot \w+ resource`)
	// A field that server-side apply cannot place is answered with a 500.
	unplaceable = regexp.MustCompile(`failed to create typed patch object`)
)

func judge(err error) verdict {
	var answer apierrors.APIStatus
	switch {
	case err == nil:
		return accepted
	case kube.IsUnserved(err), apierrors.IsNotFound(err), isContended(err):
		return premature
	case !errors.As(err, &answer), willNotSay.MatchString(err.Error()), apierrors.IsUnauthorized(err), apierrors.IsTooManyRequests(err):
		return unchecked
	case apierrors.IsForbidden(err) && needsAnother.MatchString(err.Error()):
		return premature
	case answer.Status().Code >= http.StatusInternalServerError && !unplaceable.MatchString(err.Error()):
		return unchecked
	}
	return refused
}
