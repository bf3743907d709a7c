package eks

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// EKS gives the role of Auto Mode's nodes an access entry only if a built-in pool is on. An aws_eks_access_entry would
// clash with that one, or with one that the user has made, so we make sure of it and never delete it.

func autoNodePolicy(role string) string {
	parsed, _ := arn.Parse(role) // EKS refuses a role that is no ARN.
	return "arn:" + parsed.Partition + ":eks::aws:cluster-access-policy/AmazonEKSAutoNodePolicy"
}

// AdmitsAutoNodes tells whether nodes with the role may join.
func (a *AWS) AdmitsAutoNodes(ctx context.Context, cluster Cluster, role string) (bool, error) {
	client, err := a.client(ctx, cluster)
	if err != nil {
		return false, err
	}
	found, err := client.ListAssociatedAccessPolicies(ctx, &eks.ListAssociatedAccessPoliciesInput{ClusterName: &cluster.Name, PrincipalArn: &role})
	if err != nil {
		return false, UnlessGone(err)
	}
	isForNodes := func(policy types.AssociatedAccessPolicy) bool {
		return aws.ToString(policy.PolicyArn) == autoNodePolicy(role)
	}
	return slices.ContainsFunc(found.AssociatedAccessPolicies, isForNodes), nil
}

// AdmitAutoNodes lets nodes with the role join.
func (a *AWS) AdmitAutoNodes(ctx context.Context, cluster Cluster, role string) error {
	client, err := a.client(ctx, cluster)
	if err != nil {
		return err
	}
	_, err = client.CreateAccessEntry(ctx, &eks.CreateAccessEntryInput{ClusterName: &cluster.Name, PrincipalArn: &role, Type: aws.String("EC2")})
	if err != nil && !errors.As(err, new(*types.ResourceInUseException)) {
		return err
	}
	_, err = client.AssociateAccessPolicy(ctx, &eks.AssociateAccessPolicyInput{
		ClusterName: &cluster.Name, PrincipalArn: &role,
		PolicyArn: aws.String(autoNodePolicy(role)), AccessScope: &types.AccessScope{Type: types.AccessScopeTypeCluster},
	})
	return err
}
