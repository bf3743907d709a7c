package cleanup

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	capteks "github.com/capt-project/terraform-provider-capt/internal/aws/eks"
)

// AWS implements Cloud for one account and region.
type AWS struct{ Config aws.Config }

// InertError says why nothing may be deleted with these credentials. Trying again would not help.
type InertError struct{ error }

// Inert marks err as such a reason.
func Inert(err error) error { return InertError{err} }

// ErrRejected means that AWS does not accept the credentials. For a new key or role, that passes.
var ErrRejected = errors.New("AWS rejects the provider's credentials")

// Account returns the account of the credentials.
func (a AWS) Account(ctx context.Context) (string, error) {
	_, err := a.Config.Credentials.Retrieve(ctx)
	if err != nil && ctx.Err() == nil && !capteks.CameFromSTS(err) {
		return "", InertError{fmt.Errorf("the provider has no AWS credentials: %w", err)}
	}
	identity, err := sts.NewFromConfig(a.Config).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	switch {
	case capteks.IsRejection(err):
		return "", fmt.Errorf("%w: %s", ErrRejected, brief(err))
	case err != nil:
		return "", err
	}
	return aws.ToString(identity.Account), nil
}

// AccountOf returns the account of the credentials if that owns the VPC. In any other, a namesake of the cluster could be
// missing while the cluster runs.
func (a AWS) AccountOf(ctx context.Context, vpc string) (string, error) {
	account, err := a.Account(ctx)
	if err != nil {
		return "", err
	}
	found, err := ec2.NewFromConfig(a.Config).DescribeVpcs(ctx, &ec2.DescribeVpcsInput{VpcIds: []string{vpc}})
	switch {
	case deniedAction(err) != "":
		return "", InertError{errors.New(deniedAction(err) + " is not allowed")}
	case err != nil && !isNotFound(err):
		return "", err
	case err != nil || len(found.Vpcs) == 0 || aws.ToString(found.Vpcs[0].OwnerId) != account:
		return "", InertError{fmt.Errorf("the provider's account %s does not own %s in %s", account, vpc, a.Config.Region)}
	}
	return account, nil
}

// Presence tells whether a cluster exists. Only a not-found answer from EKS counts as gone.
func (a AWS) Presence(ctx context.Context, cluster string) (Presence, error) {
	found, err := eks.NewFromConfig(a.Config).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &cluster})
	switch {
	case capteks.IsGone(err):
		return Gone, nil
	case err == nil && found.Cluster != nil && found.Cluster.Status == ekstypes.ClusterStatusDeleting:
		return Deleting, nil
	}
	return Exists, err
}

// List returns at least the resources of a kind that could be leftovers or could use any.
func (a AWS) List(ctx context.Context, scope Scope, kind Kind) ([]Resource, error) {
	resources, err := map[Kind]func(context.Context, Scope) ([]Resource, error){
		Instance: a.instances, ClassicLoadBalancer: a.classicBalancers, LoadBalancer: a.balancers, TargetGroup: a.targetGroups,
		Endpoint: a.endpoints, Interface: a.interfaces, SecurityGroup: a.securityGroups, Volume: a.volumes, Snapshot: a.snapshots,
		LaunchTemplate: a.launchTemplates, InstanceProfile: a.instanceProfiles, LogGroup: a.logGroups,
	}[kind](ctx, scope)
	for i := range resources {
		resources[i].Kind = kind
	}
	return resources, err
}

// Delete deletes one resource.
func (a AWS) Delete(ctx context.Context, t Resource) (err error) {
	switch t.Kind {
	case ClassicLoadBalancer, LoadBalancer, TargetGroup:
		err = a.deleteInELB(ctx, t)
	case InstanceProfile:
		err = a.deleteProfile(ctx, t.Name)
	case LogGroup:
		err = a.deleteLogGroup(ctx, t.ID)
	default:
		err = a.deleteInEC2(ctx, t)
	}
	return unlessGone(err)
}

func unlessGone(err error) error {
	if isNotFound(err) {
		return nil
	}
	return err
}

// everyPage follows a listing to its end. The SDK's paginators would put a client behind an interface, for which the
// linker keeps all of EC2's operations, and Terraform reads the whole binary on every run.
func everyPage(page func(token *string) (next *string, err error)) (err error) {
	for token := (*string)(nil); ; {
		token, err = page(token)
		if err != nil || aws.ToString(token) == "" {
			return err
		}
	}
}
