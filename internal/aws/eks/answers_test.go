package eks

import (
	"errors"
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/smithy-go"
)

func TestOnlyEKSsOwnWordsMeanGone(t *testing.T) {
	for err, isGone := range map[error]bool{
		&types.ResourceNotFoundException{}:                                              true,
		&types.ClientException{Message: aws.String("No cluster found for name: demo.")}: true,
		&types.ClientException{Message: aws.String("The role cannot be assumed.")}:      false,
		errors.New("No cluster found"):                                                  false,
	} {
		if IsGone(fmt.Errorf("asking: %w", err)) != isGone {
			t.Errorf("%v", err)
		}
	}
}

func TestAFailureOfSTSIsNotALackOfCredentials(t *testing.T) {
	failed := func(service string, cause error) error { return &smithy.OperationError{ServiceID: service, Err: cause} }
	timedOut := errors.New("timed out")
	if !CameFromSTS(failed("STS", timedOut)) || CameFromSTS(failed("STS", failed("ec2imds", timedOut))) || CameFromSTS(timedOut) {
		t.Fatal("the innermost call does not decide")
	}
}
