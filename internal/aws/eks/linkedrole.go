package eks

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
)

// FindServiceLinkedRole returns the ARN of the account's role for service, or "" if there is none.
func (a *AWS) FindServiceLinkedRole(ctx context.Context, service string) (string, error) {
	cfg, err := a.GlobalConfig(ctx)
	if err != nil {
		return "", err
	}
	query := &iam.ListRolesInput{PathPrefix: aws.String("/aws-service-role/" + service + "/")}
	for pages := iam.NewListRolesPaginator(iam.NewFromConfig(cfg), query); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return "", fmt.Errorf("looking for the role of %s: %w", service, err)
		}
		if len(page.Roles) > 0 {
			return aws.ToString(page.Roles[0].Arn), nil
		}
	}
	return "", nil
}

// EnsureServiceLinkedRole creates the account's role for service unless it exists, and returns its ARN.
func (a *AWS) EnsureServiceLinkedRole(ctx context.Context, service string) (string, error) {
	if found, err := a.FindServiceLinkedRole(ctx, service); err != nil || found != "" {
		return found, err
	}
	cfg, err := a.GlobalConfig(ctx)
	if err != nil {
		return "", err
	}
	out, err := iam.NewFromConfig(cfg).CreateServiceLinkedRole(ctx, &iam.CreateServiceLinkedRoleInput{AWSServiceName: &service})
	if err == nil {
		return aws.ToString(out.Role.Arn), nil
	}
	// Another cluster of the account may have been quicker.
	if found, findErr := a.FindServiceLinkedRole(ctx, service); findErr == nil && found != "" {
		return found, nil
	}
	return "", fmt.Errorf("creating the role of %s: %w", service, err)
}
