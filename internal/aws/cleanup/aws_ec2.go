package cleanup

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// pageSize is the most that all of these listings allow.
var pageSize = aws.Int32(200)

// withAutoModes has a listing show what Auto Mode manages, which may use our leftovers.
var withAutoModes = aws.Bool(true)

func isManaged(operator *types.OperatorResponse) bool {
	return operator != nil && aws.ToBool(operator.Managed)
}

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

// instances lists the instances of every VPC, since any of them may use an instance profile of the cluster.
func (a AWS) instances(ctx context.Context, _ Scope) (resources []Resource, err error) {
	notTerminated := where("instance-state-name", "pending", "running", "shutting-down", "stopping", "stopped")
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.ec2().DescribeInstances(ctx, &ec2.DescribeInstancesInput{
			Filters: notTerminated, MaxResults: pageSize, NextToken: token, IncludeManagedResources: withAutoModes,
		})
		if err != nil {
			return nil, err
		}
		for _, reservation := range page.Reservations {
			for _, instance := range reservation.Instances {
				resources = append(resources, fromInstance(instance))
			}
		}
		return page.NextToken, nil
	})
	return resources, err
}

func fromInstance(instance types.Instance) Resource {
	t := Resource{ID: aws.ToString(instance.InstanceId), VPC: aws.ToString(instance.VpcId), Tags: ec2Tags(instance.Tags), Uses: groupIDs(instance.SecurityGroups)}
	t.Going = instance.State != nil && instance.State.Name == types.InstanceStateNameShuttingDown
	t.Managed = isManaged(instance.Operator)
	t.Addresses = []string{t.ID}
	if profile := instance.IamInstanceProfile; profile != nil {
		t.Uses = append(t.Uses, aws.ToString(profile.Arn))
	}
	attach := func(id *string, goesAlong *bool) {
		t.Uses = append(t.Uses, aws.ToString(id))
		if aws.ToBool(goesAlong) {
			t.TakesAlong = append(t.TakesAlong, aws.ToString(id))
		}
	}
	for _, attached := range instance.NetworkInterfaces {
		attach(attached.NetworkInterfaceId, cmp.Or(attached.Attachment, &types.InstanceNetworkInterfaceAttachment{}).DeleteOnTermination)
		for _, address := range attached.PrivateIpAddresses {
			t.Addresses = append(t.Addresses, aws.ToString(address.PrivateIpAddress))
		}
	}
	for _, device := range instance.BlockDeviceMappings {
		if device.Ebs != nil {
			attach(device.Ebs.VolumeId, device.Ebs.DeleteOnTermination)
		}
	}
	return t
}

func (a AWS) endpoints(ctx context.Context, scope Scope) (resources []Resource, err error) {
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.ec2().DescribeVpcEndpoints(ctx, &ec2.DescribeVpcEndpointsInput{Filters: where("vpc-id", scope.VPC), MaxResults: pageSize, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, item := range page.VpcEndpoints {
			resources = append(resources, Resource{ID: aws.ToString(item.VpcEndpointId), Name: aws.ToString(item.ServiceName), VPC: aws.ToString(item.VpcId), Tags: ec2Tags(item.Tags)})
		}
		return page.NextToken, nil
	})
	return resources, err
}

func (a AWS) interfaces(ctx context.Context, scope Scope) (resources []Resource, err error) {
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.ec2().DescribeNetworkInterfaces(ctx, &ec2.DescribeNetworkInterfacesInput{
			Filters: where("vpc-id", scope.VPC), MaxResults: pageSize, NextToken: token, IncludeManagedResources: withAutoModes,
		})
		if err != nil {
			return nil, err
		}
		for _, item := range page.NetworkInterfaces {
			resources = append(resources, Resource{
				ID: aws.ToString(item.NetworkInterfaceId), VPC: aws.ToString(item.VpcId), Description: aws.ToString(item.Description), Tags: ec2Tags(item.TagSet),
				Uses: groupIDs(item.Groups), Attached: item.Status != types.NetworkInterfaceStatusAvailable,
				Managed: aws.ToBool(item.RequesterManaged) || isManaged(item.Operator),
			})
		}
		return page.NextToken, nil
	})
	return resources, err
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

func (a AWS) securityGroups(ctx context.Context, scope Scope) (resources []Resource, err error) {
	groups, err := a.groupsOf(ctx, scope.VPC)
	for _, group := range groups {
		t := Resource{ID: aws.ToString(group.GroupId), Name: aws.ToString(group.GroupName), VPC: aws.ToString(group.VpcId), Tags: ec2Tags(group.Tags)}
		for _, permission := range slices.Concat(group.IpPermissions, group.IpPermissionsEgress) {
			for _, pair := range permission.UserIdGroupPairs {
				t.Peers = append(t.Peers, aws.ToString(pair.GroupId))
			}
		}
		resources = append(resources, t)
	}
	return resources, err
}

// storage lists the volumes or snapshots that have one of the tags that matter.
func storage(scope Scope, page func(filter []types.Filter, token *string) (_ []Resource, next *string, _ error)) (resources []Resource, err error) {
	seen := map[string]bool{}
	for _, tag := range []string{clusterTagPrefix + scope.Cluster, csiTag, scope.KeepTag} {
		err := everyPage(func(token *string) (*string, error) {
			found, next, err := page(where("tag-key", tag), token)
			for _, t := range found {
				if !seen[t.ID] {
					resources = append(resources, t)
				}
				seen[t.ID] = true
			}
			return next, err
		})
		if err != nil {
			return nil, err
		}
	}
	return resources, nil
}

func (a AWS) volumes(ctx context.Context, scope Scope) ([]Resource, error) {
	return storage(scope, func(filter []types.Filter, token *string) (resources []Resource, next *string, err error) {
		page, err := a.ec2().DescribeVolumes(ctx, &ec2.DescribeVolumesInput{Filters: filter, MaxResults: pageSize, NextToken: token, IncludeManagedResources: withAutoModes})
		if err != nil {
			return nil, nil, err
		}
		for _, volume := range page.Volumes {
			if volume.State == types.VolumeStateDeleting || volume.State == types.VolumeStateDeleted {
				continue
			}
			resources = append(resources, Resource{
				ID: aws.ToString(volume.VolumeId), Tags: ec2Tags(volume.Tags), Attached: volume.State == types.VolumeStateInUse, Managed: isManaged(volume.Operator),
			})
		}
		return resources, page.NextToken, nil
	})
}

func (a AWS) snapshots(ctx context.Context, scope Scope) ([]Resource, error) {
	return storage(scope, func(filter []types.Filter, token *string) (resources []Resource, next *string, err error) {
		page, err := a.ec2().DescribeSnapshots(ctx, &ec2.DescribeSnapshotsInput{OwnerIds: []string{"self"}, Filters: filter, MaxResults: pageSize, NextToken: token})
		if err != nil {
			return nil, nil, err
		}
		for _, snapshot := range page.Snapshots {
			resources = append(resources, Resource{ID: aws.ToString(snapshot.SnapshotId), Tags: ec2Tags(snapshot.Tags)})
		}
		return resources, page.NextToken, nil
	})
}

func (a AWS) launchTemplates(ctx context.Context, _ Scope) (resources []Resource, err error) {
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.ec2().DescribeLaunchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{
			MaxResults: pageSize, NextToken: token, IncludeManagedResources: withAutoModes,
		})
		if err != nil {
			return nil, err
		}
		for _, template := range page.LaunchTemplates {
			resources = append(resources, Resource{ID: aws.ToString(template.LaunchTemplateId), Name: aws.ToString(template.LaunchTemplateName), Tags: ec2Tags(template.Tags), Managed: isManaged(template.Operator)})
		}
		return page.NextToken, nil
	})
	return resources, err
}

func (a AWS) deleteInEC2(ctx context.Context, t Resource) (err error) {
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

func (a AWS) revokeRulesThatName(ctx context.Context, doomed Resource) error {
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
