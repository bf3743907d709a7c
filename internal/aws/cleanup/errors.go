package cleanup

import (
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
)

func codeOf(err error) string {
	if answer := smithy.APIError(nil); errors.As(err, &answer) {
		return answer.ErrorCode()
	}
	return ""
}

func hasCode(err error, codes ...string) bool { return slices.Contains(codes, codeOf(err)) }

// brief returns an error's message without the request's id.
func brief(err error) string {
	if answer := smithy.APIError(nil); errors.As(err, &answer) {
		return answer.ErrorCode() + ": " + answer.ErrorMessage()
	}
	return err.Error()
}

var iamPrefixes = map[string]string{
	"Elastic Load Balancing": "elasticloadbalancing", "Elastic Load Balancing v2": "elasticloadbalancing", "CloudWatch Logs": "logs",
}

// deniedAction returns the IAM action that err says is not allowed, or "".
func deniedAction(err error) string {
	var call *smithy.OperationError
	if !hasCode(err, "AccessDenied", "AccessDeniedException", "UnauthorizedOperation") || !errors.As(err, &call) {
		return ""
	}
	if prefix, ok := iamPrefixes[call.Service()]; ok {
		return prefix + ":" + call.Operation()
	}
	return strings.ToLower(call.Service()) + ":" + call.Operation()
}

func isNotFound(err error) bool {
	return strings.Contains(codeOf(err), "NotFound") || hasCode(err, "NoSuchEntity")
}

func isInUse(err error) bool {
	return strings.HasSuffix(codeOf(err), "InUse") || hasCode(err, "DependencyViolation", "DeleteConflict")
}

// isRefusal tells whether somebody has protected the resource, or made an image of it.
func isRefusal(err error) bool { return hasCode(err, "OperationNotPermitted", "InvalidSnapshot.InUse") }

// isPassing tells whether an error may go away by itself, as when a resource is deleted between two requests of a
// listing.
func isPassing(err error) bool {
	return retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool() || isNotFound(err)
}
