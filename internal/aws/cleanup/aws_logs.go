package cleanup

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
)

// logGroup returns the cluster's log group. It returns nil if there is none. A listing is in order, so the name itself
// is on its first page.
func (a AWS) logGroup(ctx context.Context, cluster string) (*types.LogGroup, error) {
	name := LogGroupOf(cluster)
	page, err := logs.NewFromConfig(a.Config).DescribeLogGroups(ctx, &logs.DescribeLogGroupsInput{LogGroupNamePrefix: &name})
	if err != nil {
		return nil, err
	}
	for _, group := range page.LogGroups {
		if aws.ToString(group.LogGroupName) == name {
			return &group, nil
		}
	}
	return nil, nil
}

// LogGroupCreated returns the age of a cluster's log group, or zero if it has none.
func (a AWS) LogGroupCreated(ctx context.Context, cluster string) (time.Time, error) {
	group, err := a.logGroup(ctx, cluster)
	if group == nil {
		return time.Time{}, err
	}
	return time.UnixMilli(aws.ToInt64(group.CreationTime)), nil
}

// logGroups lists the cluster's log group if EKS has made it. It leaves out one with a retention or a key, which EKS
// never sets.
func (a AWS) logGroups(ctx context.Context, scope Scope) ([]Resource, error) {
	group, err := a.logGroup(ctx, scope.Cluster)
	if group == nil || group.RetentionInDays != nil || group.KmsKeyId != nil {
		return nil, err
	}
	t := Resource{Kind: LogGroup, ID: aws.ToString(group.LogGroupName), Created: time.UnixMilli(aws.ToInt64(group.CreationTime))}
	if !scope.isLeftover(t) {
		return nil, nil
	}
	arn := strings.TrimSuffix(aws.ToString(group.Arn), ":*")
	found, err := logs.NewFromConfig(a.Config).ListTagsForResource(ctx, &logs.ListTagsForResourceInput{ResourceArn: &arn})
	if err != nil {
		return nil, err
	}
	t.Tags = found.Tags
	return []Resource{t}, nil
}

func (a AWS) deleteLogGroup(ctx context.Context, name string) error {
	_, err := logs.NewFromConfig(a.Config).DeleteLogGroup(ctx, &logs.DeleteLogGroupInput{LogGroupName: &name})
	return err
}
