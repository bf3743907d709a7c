package cleanup

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// pageSize is the most that all of these listings allow.
var pageSize = aws.Int32(200)

func (a AWS) ec2() *ec2.Client { return ec2.NewFromConfig(a.Config) }

func where(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func ec2Tags(tags []types.Tag) map[string]string {
	all := map[string]string{}
	for _, tag := range tags {
		all[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return all
}

func groupIDs(groups []types.GroupIdentifier) (ids []string) {
	for _, group := range groups {
		ids = append(ids, aws.ToString(group.GroupId))
	}
	return ids
}

// instances lists those of every VPC, since any of them may have an instance profile of the cluster's.
func (a AWS) instances(ctx context.Context, _ Scope) (things []Thing, err error) {
	notTerminated := where("instance-state-name", "pending", "running", "shutting-down", "stopping", "stopped")
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.ec2().DescribeInstances(ctx, &ec2.DescribeInstancesInput{Filters: notTerminated, MaxResults: pageSize, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, reservation := range page.Reservations {
			for _, instance := range reservation.Instances {
				things = append(things, fromInstance(instance))
			}
		}
		return page.NextToken, nil
	})
	return things, err
}

func fromInstance(instance types.Instance) Thing {
	t := Thing{ID: aws.ToString(instance.InstanceId), VPC: aws.ToString(instance.VpcId), Tags: ec2Tags(instance.Tags), Uses: groupIDs(instance.SecurityGroups)}
	t.Going = instance.State != nil && instance.State.Name == types.InstanceStateNameShuttingDown
	if profile := instance.IamInstanceProfile; profile != nil {
		t.Uses = append(t.Uses, aws.ToString(profile.Arn))
	}
	for _, attached := range instance.NetworkInterfaces {
		t.Uses = append(t.Uses, aws.ToString(attached.NetworkInterfaceId))
	}
	for _, device := range instance.BlockDeviceMappings {
		if device.Ebs != nil {
			t.Uses = append(t.Uses, aws.ToString(device.Ebs.VolumeId))
		}
	}
	return t
}

func (a AWS) interfaces(ctx context.Context, scope Scope) (things []Thing, err error) {
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.ec2().DescribeNetworkInterfaces(ctx, &ec2.DescribeNetworkInterfacesInput{Filters: where("vpc-id", scope.VPC), MaxResults: pageSize, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, item := range page.NetworkInterfaces {
			things = append(things, Thing{
				ID: aws.ToString(item.NetworkInterfaceId), VPC: aws.ToString(item.VpcId), Description: aws.ToString(item.Description), Tags: ec2Tags(item.TagSet),
				Uses: groupIDs(item.Groups), Attached: item.Status != types.NetworkInterfaceStatusAvailable, Managed: aws.ToBool(item.RequesterManaged),
			})
		}
		return page.NextToken, nil
	})
	return things, err
}

func (a AWS) groupsOf(ctx context.Context, vpc string) (groups []types.SecurityGroup, err error) {
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.ec2().DescribeSecurityGroups(ctx, &ec2.DescribeSecurityGroupsInput{Filters: where("vpc-id", vpc), MaxResults: pageSize, NextToken: token})
		if err != nil {
			return nil, err
		}
		groups = append(groups, page.SecurityGroups...)
		return page.NextToken, nil
	})
	return groups, err
}

func (a AWS) securityGroups(ctx context.Context, scope Scope) (things []Thing, err error) {
	groups, err := a.groupsOf(ctx, scope.VPC)
	for _, group := range groups {
		things = append(things, Thing{ID: aws.ToString(group.GroupId), Name: aws.ToString(group.GroupName), VPC: aws.ToString(group.VpcId), Tags: ec2Tags(group.Tags)})
	}
	return things, err
}

func storageFilter(scope Scope) []types.Filter {
	return where("tag-key", clusterTagPrefix+scope.Cluster, csiTag)
}

func (a AWS) volumes(ctx context.Context, scope Scope) (things []Thing, err error) {
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.ec2().DescribeVolumes(ctx, &ec2.DescribeVolumesInput{Filters: storageFilter(scope), MaxResults: pageSize, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, volume := range page.Volumes {
			if volume.State != types.VolumeStateDeleting && volume.State != types.VolumeStateDeleted {
				things = append(things, Thing{ID: aws.ToString(volume.VolumeId), Tags: ec2Tags(volume.Tags), Attached: volume.State == types.VolumeStateInUse})
			}
		}
		return page.NextToken, nil
	})
	return things, err
}

func (a AWS) snapshots(ctx context.Context, scope Scope) (things []Thing, err error) {
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.ec2().DescribeSnapshots(ctx, &ec2.DescribeSnapshotsInput{OwnerIds: []string{"self"}, Filters: storageFilter(scope), MaxResults: pageSize, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, snapshot := range page.Snapshots {
			// A backup copies its volume's tags, and belongs to the plan that made it.
			if tags := ec2Tags(snapshot.Tags); tags["aws:backup:source-resource"] == "" && tags["aws:dlm:lifecycle-policy-id"] == "" {
				things = append(things, Thing{ID: aws.ToString(snapshot.SnapshotId), Tags: tags})
			}
		}
		return page.NextToken, nil
	})
	return things, err
}

func (a AWS) launchTemplates(ctx context.Context, _ Scope) (things []Thing, err error) {
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.ec2().DescribeLaunchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{MaxResults: pageSize, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, template := range page.LaunchTemplates {
			things = append(things, Thing{ID: aws.ToString(template.LaunchTemplateId), Name: aws.ToString(template.LaunchTemplateName), Tags: ec2Tags(template.Tags)})
		}
		return page.NextToken, nil
	})
	return things, err
}

func (a AWS) deleteInEC2(ctx context.Context, t Thing) (err error) {
	switch t.Kind {
	case Instance:
		_, err = a.ec2().TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{t.ID}})
	case Interface:
		_, err = a.ec2().DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &t.ID})
	case SecurityGroup:
		err = a.revokeRulesThatName(ctx, t)
		if err == nil {
			_, err = a.ec2().DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &t.ID})
		}
	case Volume:
		_, err = a.ec2().DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &t.ID})
	case Snapshot:
		_, err = a.ec2().DeleteSnapshot(ctx, &ec2.DeleteSnapshotInput{SnapshotId: &t.ID})
	case LaunchTemplate:
		_, err = a.ec2().DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &t.ID})
	}
	return err
}

func (a AWS) revokeRulesThatName(ctx context.Context, doomed Thing) error {
	groups, err := a.groupsOf(ctx, doomed.VPC)
	for _, group := range groups {
		if rules := naming(doomed.ID, group.IpPermissions); len(rules) > 0 && err == nil {
			_, err = a.ec2().RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: group.GroupId, IpPermissions: rules})
		}
		if rules := naming(doomed.ID, group.IpPermissionsEgress); len(rules) > 0 && unlessGone(err) == nil {
			_, err = a.ec2().RevokeSecurityGroupEgress(ctx, &ec2.RevokeSecurityGroupEgressInput{GroupId: group.GroupId, IpPermissions: rules})
		}
		err = unlessGone(err)
	}
	return err
}

// naming returns the parts of permissions that name a group. A permission lists all the peers of its ports.
func naming(id string, permissions []types.IpPermission) (parts []types.IpPermission) {
	for _, p := range permissions {
		if slices.ContainsFunc(p.UserIdGroupPairs, func(pair types.UserIdGroupPair) bool { return aws.ToString(pair.GroupId) == id }) {
			parts = append(parts, types.IpPermission{IpProtocol: p.IpProtocol, FromPort: p.FromPort, ToPort: p.ToPort, UserIdGroupPairs: []types.UserIdGroupPair{{GroupId: &id}}})
		}
	}
	return parts
}
