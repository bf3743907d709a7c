package eks

import (
	"math/rand/v2"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

// throttledAttempts outlasts an account's request limit, which the SDK's three attempts do not.
const throttledAttempts = 10

// patientRetryer is patient with throttling only, so that a service that is down is reported soon.
type patientRetryer struct{ *retry.Standard }

// NewRetryer returns the retryer of all requests to AWS.
func NewRetryer() aws.Retryer {
	return patientRetryer{retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = throttledAttempts
		o.RateLimiter = ratelimit.None
	})}
}

func (r patientRetryer) RetryDelay(attempt int, err error) (time.Duration, error) {
	if attempt >= retry.DefaultMaxAttempts && !retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool() {
		return 0, err
	}
	ceiling := min(100*time.Millisecond<<attempt, 10*time.Second)
	return ceiling/2 + rand.N(ceiling/2), nil
}
