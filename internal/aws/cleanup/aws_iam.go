package cleanup

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
)

func (a AWS) iam() *iam.Client { return iam.NewFromConfig(a.Config) }

func (a AWS) instanceProfiles(ctx context.Context, scope Scope) (resources []Resource, err error) {
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.iam().ListInstanceProfiles(ctx, &iam.ListInstanceProfilesInput{Marker: token})
		if err != nil {
			return nil, err
		}
		for _, profile := range page.InstanceProfiles {
			t := Resource{ID: aws.ToString(profile.Arn), Name: aws.ToString(profile.InstanceProfileName), Path: aws.ToString(profile.Path), Tags: map[string]string{}}
			if strings.HasPrefix(t.Path, scope.profilePath()) || strings.HasPrefix(t.Name, scope.Cluster+"_") {
				resources = append(resources, t)
			}
		}
		return page.Marker, nil
	})
	// A listing has no tags.
	for _, t := range resources {
		found, err := a.iam().GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &t.Name})
		if err != nil {
			return nil, err
		}
		for _, tag := range found.InstanceProfile.Tags {
			t.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
	}
	return resources, err
}

func (a AWS) deleteProfile(ctx context.Context, name string) error {
	found, err := a.iam().GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
	if err != nil {
		return err
	}
	for _, role := range found.InstanceProfile.Roles {
		_, err := a.iam().RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: &name, RoleName: role.RoleName})
		if unlessGone(err) != nil {
			return err
		}
	}
	_, err = a.iam().DeleteInstanceProfile(ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: &name})
	return err
}
