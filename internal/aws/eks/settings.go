package eks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// AutoMode is a cluster's compute configuration. Without node pools it has no role.
type AutoMode struct {
	NodePools   []string `tfsdk:"node_pools"`
	NodeRoleARN string   `tfsdk:"node_role_arn"`
}

// Equal compares two configurations. Nil means that Auto Mode is off.
func (m *AutoMode) Equal(other *AutoMode) bool {
	if m == nil || other == nil {
		return m == other
	}
	samePools := slices.Equal(slices.Sorted(slices.Values(m.NodePools)), slices.Sorted(slices.Values(other.NodePools)))
	return samePools && (len(m.NodePools) == 0 || m.NodeRoleARN == other.NodeRoleARN)
}

// Switches are the settings of a cluster that capt_cluster_settings manages.
type Switches struct {
	DeletionProtection bool
	ZonalShift         bool
	AutoMode           *AutoMode
}

func (a *AWS) client(ctx context.Context, cluster Cluster) (*eks.Client, error) {
	cfg, err := a.RegionalConfig(ctx, cluster.Region, cluster.RoleARN)
	return eks.NewFromConfig(cfg), err
}

// ReadSwitches returns a cluster's settings. All are off for a cluster that does not exist.
func (a *AWS) ReadSwitches(ctx context.Context, cluster Cluster) (switches Switches, err error) {
	client, err := a.client(ctx, cluster)
	if err != nil {
		return switches, err
	}
	found, err := client.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &cluster.Name})
	if err != nil || found.Cluster == nil {
		return switches, UnlessGone(err)
	}
	if shift := found.Cluster.ZonalShiftConfig; shift != nil {
		switches.ZonalShift = aws.ToBool(shift.Enabled)
	}
	switches.DeletionProtection = aws.ToBool(found.Cluster.DeletionProtection)
	if compute := found.Cluster.ComputeConfig; compute != nil && aws.ToBool(compute.Enabled) {
		switches.AutoMode = &AutoMode{NodePools: compute.NodePools, NodeRoleARN: aws.ToString(compute.NodeRoleArn)}
	}
	return switches, nil
}

// SetDeletionProtection switches deletion protection, and waits for the update to end.
func (a *AWS) SetDeletionProtection(ctx context.Context, cluster Cluster, on bool) error {
	return a.update(ctx, cluster, &eks.UpdateClusterConfigInput{DeletionProtection: &on})
}

// SetZonalShift switches zonal shift, and waits for the update to end.
func (a *AWS) SetZonalShift(ctx context.Context, cluster Cluster, on bool) error {
	return a.update(ctx, cluster, &eks.UpdateClusterConfigInput{ZonalShiftConfig: &types.ZonalShiftConfigRequest{Enabled: &on}})
}

// SetAutoMode switches compute, load balancing and block storage together, as EKS demands.
func (a *AWS) SetAutoMode(ctx context.Context, cluster Cluster, mode *AutoMode) error {
	on := aws.Bool(mode != nil)
	compute := &types.ComputeConfigRequest{Enabled: on}
	if mode != nil {
		compute.NodePools = append([]string{}, mode.NodePools...)
		if len(mode.NodePools) > 0 {
			compute.NodeRoleArn = &mode.NodeRoleARN
		}
	}
	return a.update(ctx, cluster, &eks.UpdateClusterConfigInput{
		ComputeConfig:           compute,
		StorageConfig:           &types.StorageConfigRequest{BlockStorage: &types.BlockStorage{Enabled: on}},
		KubernetesNetworkConfig: &types.KubernetesNetworkConfigRequest{ElasticLoadBalancing: &types.ElasticLoadBalancing{Enabled: on}},
	})
}

const (
	updateTime  = time.Hour
	updatePause = 5 * time.Second
)

func (a *AWS) update(ctx context.Context, cluster Cluster, change *eks.UpdateClusterConfigInput) error {
	ctx, cancel := context.WithTimeout(ctx, updateTime)
	defer cancel()
	client, err := a.client(ctx, cluster)
	if err != nil {
		return err
	}
	change.Name = &cluster.Name
	started, err := client.UpdateClusterConfig(ctx, change)
	// EKS runs one update of a cluster at a time.
	for errors.As(err, new(*types.ResourceInUseException)) && ctx.Err() == nil {
		time.Sleep(updatePause)
		started, err = client.UpdateClusterConfig(ctx, change)
	}
	if err != nil {
		return err
	}
	for update := started.Update; update.Status != types.UpdateStatusSuccessful; {
		if update.Status != types.UpdateStatusInProgress {
			return updateFailure(update)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for update %s: %w", aws.ToString(update.Id), ctx.Err())
		case <-time.After(updatePause):
		}
		found, err := client.DescribeUpdate(ctx, &eks.DescribeUpdateInput{Name: &cluster.Name, UpdateId: update.Id})
		if err != nil {
			return err
		}
		update = found.Update
	}
	return nil
}

func updateFailure(update *types.Update) error {
	err := fmt.Errorf("update %s ended as %s", aws.ToString(update.Id), update.Status)
	for _, detail := range update.Errors {
		err = fmt.Errorf("%w: %s", err, aws.ToString(detail.ErrorMessage))
	}
	return err
}
