package cleanup

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

func (a AWS) classic() *classic.Client { return classic.NewFromConfig(a.Config) }

func (a AWS) elb() *elb.Client { return elb.NewFromConfig(a.Config) }

// tagsAtOnce is the limit of DescribeTags.
const tagsAtOnce = 20

// addTags fills in the tags of resources, which ELB's listings lack.
func addTags(resources []Resource, describe func(ids []string, add func(id, key, value *string)) error) error {
	for batch := range slices.Chunk(resources, tagsAtOnce) {
		ids := []string{}
		tags := map[string]map[string]string{}
		for i := range batch {
			batch[i].Tags = map[string]string{}
			ids = append(ids, batch[i].ID)
			tags[batch[i].ID] = batch[i].Tags
		}
		if err := describe(ids, func(id, key, value *string) { tags[aws.ToString(id)][aws.ToString(key)] = aws.ToString(value) }); err != nil {
			return err
		}
	}
	return nil
}

func (a AWS) classicBalancers(ctx context.Context, scope Scope) (resources []Resource, err error) {
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.classic().DescribeLoadBalancers(ctx, &classic.DescribeLoadBalancersInput{Marker: token})
		if err != nil {
			return nil, err
		}
		for _, item := range page.LoadBalancerDescriptions {
			if name := aws.ToString(item.LoadBalancerName); aws.ToString(item.VPCId) == scope.VPC {
				resources = append(resources, Resource{ID: name, Name: name, VPC: scope.VPC, Uses: item.SecurityGroups})
			}
		}
		return page.NextMarker, nil
	})
	if err != nil {
		return nil, err
	}
	return resources, addTags(resources, func(names []string, add func(id, key, value *string)) error {
		found, err := a.classic().DescribeTags(ctx, &classic.DescribeTagsInput{LoadBalancerNames: names})
		if err != nil {
			return err
		}
		for _, item := range found.TagDescriptions {
			for _, tag := range item.Tags {
				add(item.LoadBalancerName, tag.Key, tag.Value)
			}
		}
		return nil
	})
}

func (a AWS) addELBTags(ctx context.Context, resources []Resource) error {
	return addTags(resources, func(arns []string, add func(id, key, value *string)) error {
		found, err := a.elb().DescribeTags(ctx, &elb.DescribeTagsInput{ResourceArns: arns})
		if err != nil {
			return err
		}
		for _, item := range found.TagDescriptions {
			for _, tag := range item.Tags {
				add(item.ResourceArn, tag.Key, tag.Value)
			}
		}
		return nil
	})
}

func (a AWS) balancers(ctx context.Context, scope Scope) (resources []Resource, err error) {
	groups, err := a.targetGroupsOf(ctx, scope.VPC)
	if err != nil {
		return nil, err
	}
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.elb().DescribeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{Marker: token})
		if err != nil {
			return nil, err
		}
		for _, item := range page.LoadBalancers {
			if aws.ToString(item.VpcId) == scope.VPC {
				resources = append(resources, fromBalancer(item, groups))
			}
		}
		return page.NextMarker, nil
	})
	if err != nil {
		return nil, err
	}
	if err := a.addELBTags(ctx, resources); err != nil {
		return nil, err
	}
	for i, t := range resources {
		if !scope.isLeftover(t) {
			continue
		}
		resources[i].Protected, err = a.isProtected(ctx, t.ID)
		if err != nil {
			return nil, err
		}
		resources[i].Healthy, err = a.healthyTargets(ctx, t.ID, groups)
		if err != nil {
			return nil, err
		}
	}
	return resources, nil
}

func (a AWS) healthyTargets(ctx context.Context, balancer string, groups []types.TargetGroup) (targets []string, err error) {
	for _, group := range groups {
		if !slices.Contains(group.LoadBalancerArns, balancer) {
			continue
		}
		found, err := a.elb().DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: group.TargetGroupArn})
		if err != nil {
			return nil, err
		}
		for _, item := range found.TargetHealthDescriptions {
			if item.TargetHealth != nil && item.TargetHealth.State == types.TargetHealthStateEnumHealthy {
				targets = append(targets, aws.ToString(item.Target.Id))
			}
		}
	}
	return targets, nil
}

func fromBalancer(item types.LoadBalancer, groups []types.TargetGroup) Resource {
	t := Resource{Kind: LoadBalancer, ID: aws.ToString(item.LoadBalancerArn), VPC: aws.ToString(item.VpcId), Uses: item.SecurityGroups}
	_, t.Name, _ = strings.Cut(t.ID, ":loadbalancer/")
	for _, group := range groups {
		if slices.Contains(group.LoadBalancerArns, t.ID) {
			t.Uses = append(t.Uses, aws.ToString(group.TargetGroupArn))
		}
	}
	return t
}

func (a AWS) isProtected(ctx context.Context, arn string) (bool, error) {
	found, err := a.elb().DescribeLoadBalancerAttributes(ctx, &elb.DescribeLoadBalancerAttributesInput{LoadBalancerArn: &arn})
	return err != nil || slices.ContainsFunc(found.Attributes, func(attribute types.LoadBalancerAttribute) bool {
		return aws.ToString(attribute.Key) == "deletion_protection.enabled" && aws.ToString(attribute.Value) == "true"
	}), err
}

func (a AWS) targetGroupsOf(ctx context.Context, vpc string) (groups []types.TargetGroup, err error) {
	err = everyPage(func(token *string) (*string, error) {
		page, err := a.elb().DescribeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{Marker: token})
		if err != nil {
			return nil, err
		}
		groups = append(groups, slices.DeleteFunc(page.TargetGroups, func(group types.TargetGroup) bool { return aws.ToString(group.VpcId) != vpc })...)
		return page.NextMarker, nil
	})
	return groups, err
}

func (a AWS) targetGroups(ctx context.Context, scope Scope) (resources []Resource, err error) {
	groups, err := a.targetGroupsOf(ctx, scope.VPC)
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		resources = append(resources, Resource{ID: aws.ToString(group.TargetGroupArn), VPC: scope.VPC})
	}
	return resources, a.addELBTags(ctx, resources)
}

func (a AWS) deleteInELB(ctx context.Context, t Resource) (err error) {
	switch t.Kind {
	case ClassicLoadBalancer:
		_, err = a.classic().DeleteLoadBalancer(ctx, &classic.DeleteLoadBalancerInput{LoadBalancerName: &t.ID})
	case LoadBalancer:
		_, err = a.elb().DeleteLoadBalancer(ctx, &elb.DeleteLoadBalancerInput{LoadBalancerArn: &t.ID})
	case TargetGroup:
		_, err = a.elb().DeleteTargetGroup(ctx, &elb.DeleteTargetGroupInput{TargetGroupArn: &t.ID})
	}
	return err
}
