package eks

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

const (
	// tokenLife is a minute under what EKS grants, to allow for clock skew.
	tokenLife = 14 * time.Minute
	// earlyRenewal keeps a token from being signed with a role session that is about to end.
	earlyRenewal = 2 * time.Minute
	emptySHA256  = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
)

// Token is a bearer token for an EKS API server.
type Token struct {
	Value     string
	ExpiresAt time.Time
}

// Token signs a new token. Only assuming a role needs the network.
func (a *AWS) Token(ctx context.Context, cluster Cluster) (Token, error) {
	cfg, err := a.RegionalConfig(ctx, cluster.Region, cluster.RoleARN)
	if err != nil {
		return Token{}, err
	}
	credentials, err := cfg.Credentials.Retrieve(ctx)
	if err != nil {
		return Token{}, fmt.Errorf("no AWS credentials to sign a token for EKS cluster %s: %w", cluster.Name, err)
	}
	// EKS accepts only real STS hosts, so AWS_ENDPOINT_URL must not take part.
	endpoint, err := sts.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, sts.EndpointParameters{Region: aws.String(cfg.Region)})
	if err != nil {
		return Token{}, fmt.Errorf("finding STS in region %q: %w", cfg.Region, err)
	}
	// EKS ignores the value of X-Amz-Expires but demands the parameter.
	target := "https://" + endpoint.URI.Host + "/?Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return Token{}, err
	}
	request.Header.Set("x-k8s-aws-id", cluster.Name)
	now := time.Now().UTC().Truncate(time.Second)
	signed, _, err := v4.NewSigner().PresignHTTP(ctx, credentials, request, emptySHA256, "sts", cfg.Region, now)
	if err != nil {
		return Token{}, fmt.Errorf("signing a token for EKS cluster %s: %w", cluster.Name, err)
	}
	token := Token{Value: "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed)), ExpiresAt: now.Add(tokenLife)}
	if credentials.CanExpire && credentials.Expires.Before(token.ExpiresAt) {
		token.ExpiresAt = credentials.Expires
	}
	return token, nil
}
