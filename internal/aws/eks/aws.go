// Package eks talks to AWS on behalf of clusters: look-ups, tokens, ECR logins and service-linked roles.
package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// Settings is the provider's `aws` attribute.
type Settings struct {
	Region                 string   `tfsdk:"region"`
	Profile                string   `tfsdk:"profile"`
	RoleARN                string   `tfsdk:"role_arn"`
	ExternalID             string   `tfsdk:"external_id"`
	SessionName            string   `tfsdk:"session_name"`
	SharedCredentialsFiles []string `tfsdk:"shared_credentials_files"`
}

// AWS hands out SDK configurations. It loads nothing until one is asked for.
type AWS struct {
	settings Settings
	// answerTime bounds one attempt. The SDK would wait for a silent peer for ever.
	answerTime time.Duration
	byRole     memo.Map[string, aws.Config]
	clusters   memo.Map[Cluster, Description]
}

// New returns the AWS access that settings describe.
func New(settings Settings) *AWS { return &AWS{settings: settings, answerTime: 20 * time.Second} }

// globalRegion signs requests to Route 53, IAM and ECR Public when no region is configured.
const globalRegion = "us-east-1"

var errNoRegion = errors.New("no AWS region is set; set `region` here, in the provider's `aws`, or as AWS_REGION")

// GlobalConfig returns a configuration for services that have no regions.
func (a *AWS) GlobalConfig(ctx context.Context) (aws.Config, error) {
	cfg, err := a.assume(ctx, "", "")
	cfg.Region = cmp.Or(cfg.Region, globalRegion)
	return cfg, err
}

// RegionalConfig returns a configuration for region, or the default one, as roleARN if that is given.
func (a *AWS) RegionalConfig(ctx context.Context, region, roleARN string) (aws.Config, error) {
	cfg, err := a.assume(ctx, region, roleARN)
	cfg.Region = cmp.Or(region, cfg.Region)
	if err == nil && cfg.Region == "" {
		err = errNoRegion
	}
	return cfg, err
}

// assume chains the provider's role and then roleARN onto the SDK's own credentials.
func (a *AWS) assume(ctx context.Context, region, roleARN string) (aws.Config, error) {
	return a.byRole.Get(ctx, region+" "+roleARN, func() (aws.Config, error) {
		options := []func(*config.LoadOptions) error{
			config.WithRegion(cmp.Or(region, a.settings.Region)),
			config.WithSharedConfigProfile(a.settings.Profile),
			config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(a.answerTime)),
			config.WithRetryer(NewRetryer),
		}
		if len(a.settings.SharedCredentialsFiles) > 0 {
			options = append(options, config.WithSharedCredentialsFiles(a.settings.SharedCredentialsFiles))
		}
		cfg, err := config.LoadDefaultConfig(ctx, options...)
		if err != nil {
			return cfg, fmt.Errorf("loading the AWS configuration: %w", err)
		}
		for _, role := range []string{a.settings.RoleARN, roleARN} {
			if role == "" {
				continue
			}
			client := sts.NewFromConfig(cfg, func(o *sts.Options) { o.Region = cmp.Or(o.Region, globalRegion) })
			cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(client, role, a.describeSession),
				func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = earlyRenewal })
		}
		return cfg, nil
	})
}

func (a *AWS) describeSession(options *stscreds.AssumeRoleOptions) {
	options.RoleSessionName = a.settings.SessionName
	if a.settings.ExternalID != "" {
		options.ExternalID = &a.settings.ExternalID
	}
}
