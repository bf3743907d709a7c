package eks

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecrpublic"
)

const publicRegistry = "public.ecr.aws"

var privateRegistry = regexp.MustCompile(`^\d{12}\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.com(?:\.cn)?|on\.aws)$`)

// RegistryLogin returns a fresh login if host is an ECR registry, and empty strings otherwise.
func (a *AWS) RegistryLogin(ctx context.Context, host string) (username, password string, err error) {
	var token string
	if match := privateRegistry.FindStringSubmatch(host); match != nil {
		token, err = a.privateToken(ctx, match[1])
		if err != nil {
			return "", "", fmt.Errorf("logging in to %s: %w", host, err)
		}
	} else if host == publicRegistry {
		// A login only raises the rate limit there, so without one the pull is anonymous.
		token, _ = a.publicToken(ctx)
	}
	decoded, err := base64.StdEncoding.DecodeString(token)
	if err != nil {
		return "", "", fmt.Errorf("the login for %s is not base64: %w", host, err)
	}
	username, password, _ = strings.Cut(string(decoded), ":")
	return username, password, nil
}

var errNoToken = errors.New("ECR answered without a token")

func (a *AWS) privateToken(ctx context.Context, region string) (string, error) {
	cfg, err := a.RegionalConfig(ctx, region, "")
	if err != nil {
		return "", err
	}
	out, err := ecr.NewFromConfig(cfg).GetAuthorizationToken(ctx, &ecr.GetAuthorizationTokenInput{})
	if err != nil {
		return "", err
	}
	if len(out.AuthorizationData) == 0 {
		return "", errNoToken
	}
	return aws.ToString(out.AuthorizationData[0].AuthorizationToken), nil
}

func (a *AWS) publicToken(ctx context.Context) (string, error) {
	cfg, err := a.RegionalConfig(ctx, globalRegion, "")
	if err != nil {
		return "", err
	}
	cfg.RetryMaxAttempts = 1
	out, err := ecrpublic.NewFromConfig(cfg).GetAuthorizationToken(ctx, &ecrpublic.GetAuthorizationTokenInput{})
	if err != nil {
		return "", err
	}
	if out.AuthorizationData == nil {
		return "", errNoToken
	}
	return aws.ToString(out.AuthorizationData.AuthorizationToken), nil
}
