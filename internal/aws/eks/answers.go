package eks

import (
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/smithy-go"
)

// IsGone tells whether EKS says that what was asked for does not exist. It has two ways to say so of a cluster.
func IsGone(err error) bool {
	var client *types.ClientException
	if errors.As(err, &client) {
		return strings.Contains(client.ErrorMessage(), "No cluster found")
	}
	return errors.As(err, new(*types.ResourceNotFoundException))
}

// IsRejection tells whether AWS does not accept the credentials, or does not let them do this.
func IsRejection(err error) bool {
	var answer smithy.APIError
	return errors.As(err, &answer) && slices.Contains([]string{
		"AccessDenied", "AccessDeniedException", "UnauthorizedOperation", "AuthFailure",
		"InvalidClientTokenId", "UnrecognizedClientException", "SignatureDoesNotMatch", "InvalidSignatureException",
	}, answer.ErrorCode())
}

// CameFromSTS tells a failure to get credentials from STS, which may pass, from having none to begin with.
func CameFromSTS(err error) bool {
	service := ""
	for call := new(smithy.OperationError); errors.As(err, &call); err = call.Err {
		service = call.Service()
	}
	return service == "STS"
}

// UnlessGone drops the error of something that does not exist.
func UnlessGone(err error) error {
	if IsGone(err) {
		return nil
	}
	return err
}
