// Package running looks up what the guards judge an edit against.
package running

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/capt-project/terraform-provider-capt/internal/aws/edits"
	capteks "github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/aws/fargate"
)

// Cluster is a cluster as EKS has it now.
type Cluster struct {
	Version, KeyARN string
	SubnetIDs       []string

	name   string
	config aws.Config
}

// ErrNoAccess means that the provider's credentials, if it has any, are not for the cluster. Trying again would not help.
var ErrNoAccess = errors.New("the provider has no access to the cluster in AWS")

// Find looks up the cluster of an ARN.
func Find(ctx context.Context, a *capteks.AWS, clusterARN string) (*Cluster, error) {
	parsed, err := arn.Parse(clusterARN)
	if err != nil {
		return nil, err
	}
	r := &Cluster{name: strings.TrimPrefix(parsed.Resource, "cluster/")}
	r.config, err = a.RegionalConfig(ctx, parsed.Region, "")
	if err == nil {
		_, err = r.config.Credentials.Retrieve(ctx)
	}
	if err != nil && !capteks.CameFromSTS(err) {
		return nil, fmt.Errorf("%w: %w", ErrNoAccess, err)
	}
	found, err := eks.NewFromConfig(r.config).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &r.name})
	switch {
	case capteks.IsGone(err), capteks.IsRejection(err):
		return nil, fmt.Errorf("%w: %w", ErrNoAccess, err)
	case err != nil:
		return nil, err
	case found.Cluster == nil || aws.ToString(found.Cluster.Arn) != clusterARN:
		return nil, fmt.Errorf("%w: its credentials are for another account", ErrNoAccess)
	}
	r.note(found.Cluster)
	return r, nil
}

func (r *Cluster) note(cluster *types.Cluster) {
	r.Version = aws.ToString(cluster.Version)
	if cluster.ResourcesVpcConfig != nil {
		r.SubnetIDs = cluster.ResourcesVpcConfig.SubnetIds
	}
	for _, encryption := range cluster.EncryptionConfig {
		if encryption.Provider != nil {
			r.KeyARN = aws.ToString(encryption.Provider.KeyArn)
		}
	}
}

// Subnets says where subnets lie.
func (r *Cluster) Subnets(ctx context.Context, ids []string) (subnets []edits.Subnet, err error) {
	if slices.Contains(ids, edits.Unknown) {
		return []edits.Subnet{{ID: edits.Unknown}}, nil
	}
	// Asked by id, EC2 would fail for a subnet that has been deleted under the cluster.
	found, err := ec2.NewFromConfig(r.config).DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{
		Filters: []ec2types.Filter{{Name: aws.String("subnet-id"), Values: ids}},
	})
	if err != nil {
		return nil, err
	}
	for _, subnet := range found.Subnets {
		subnets = append(subnets, edits.Subnet{ID: aws.ToString(subnet.SubnetId), VPC: aws.ToString(subnet.VpcId), Zone: aws.ToString(subnet.AvailabilityZone)})
	}
	return subnets, nil
}

// Group returns nil unless the node group exists and has come up.
func (r *Cluster) Group(ctx context.Context, name string) (*edits.Group, error) {
	found, err := eks.NewFromConfig(r.config).DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &r.name, NodegroupName: &name})
	if err != nil {
		return nil, capteks.UnlessGone(err)
	}
	group := found.Nodegroup
	withNodes := []types.NodegroupStatus{types.NodegroupStatusActive, types.NodegroupStatusUpdating, types.NodegroupStatusDegraded}
	if group == nil || !slices.Contains(withNodes, group.Status) {
		return nil, nil
	}
	return &edits.Group{
		InstanceTypes: group.InstanceTypes, AMIType: string(group.AmiType), CapacityType: string(group.CapacityType),
		Subnets: group.Subnets, Role: aws.ToString(group.NodeRole),
	}, nil
}

// Profile returns nil unless the Fargate profile exists and has come up.
func (r *Cluster) Profile(ctx context.Context, name string) (*edits.Profile, error) {
	found, err := eks.NewFromConfig(r.config).DescribeFargateProfile(ctx, &eks.DescribeFargateProfileInput{ClusterName: &r.name, FargateProfileName: &name})
	if err != nil {
		return nil, capteks.UnlessGone(err)
	}
	if found.FargateProfile == nil || found.FargateProfile.Status != types.FargateProfileStatusActive {
		return nil, nil
	}
	profile := &edits.Profile{Subnets: found.FargateProfile.Subnets}
	for _, selector := range found.FargateProfile.Selectors {
		profile.Selectors = append(profile.Selectors, fargate.Selector{Namespace: aws.ToString(selector.Namespace), Labels: selector.Labels})
	}
	return profile, nil
}

// IsDeleted tells whether AWS says that the cluster, node group, VPC or subnet of an ARN does not exist. It is false for
// anything else, and wherever that cannot be learned.
func IsDeleted(ctx context.Context, a *capteks.AWS, resourceARN string) bool {
	parsed, err := arn.Parse(resourceARN)
	if err != nil {
		return false
	}
	config, err := a.RegionalConfig(ctx, parsed.Region, "")
	if err != nil {
		return false
	}
	// Another account has none of them either.
	caller, err := sts.NewFromConfig(config).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil || aws.ToString(caller.Account) != parsed.AccountID {
		return false
	}
	parts := append(strings.Split(parsed.Resource, "/"), "", "")
	byID := []ec2types.Filter{{Name: aws.String(parts[0] + "-id"), Values: parts[1:2]}}
	switch parts[0] {
	case "cluster":
		_, err := eks.NewFromConfig(config).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &parts[1]})
		return capteks.IsGone(err)
	case "nodegroup":
		_, err := eks.NewFromConfig(config).DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &parts[1], NodegroupName: &parts[2]})
		return capteks.IsGone(err)
	case "vpc":
		found, err := ec2.NewFromConfig(config).DescribeVpcs(ctx, &ec2.DescribeVpcsInput{Filters: byID})
		return err == nil && len(found.Vpcs) == 0
	case "subnet":
		found, err := ec2.NewFromConfig(config).DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{Filters: byID})
		return err == nil && len(found.Subnets) == 0
	}
	return false
}
