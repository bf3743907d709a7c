package eks

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// Cluster names an EKS cluster and the role to reach it as.
type Cluster struct {
	Name    string `tfsdk:"name"`
	Region  string `tfsdk:"region"`
	RoleARN string `tfsdk:"role_arn"`
}

// Location is where a cluster lives.
type Location struct {
	Account string `json:"account"`
	Region  string `json:"region"`
	Name    string `json:"name"`
}

func (l Location) String() string {
	return fmt.Sprintf("EKS cluster %s in account %s, region %s", l.Name, l.Account, l.Region)
}

// Description is what EKS says about a cluster.
type Description struct {
	Location Location
	Endpoint string
	// CA is base64 of PEM.
	CA string
}

// NotFoundError is EKS's own word that no such cluster exists at Location.
type NotFoundError struct{ Location Location }

func (e *NotFoundError) Error() string { return "there is no " + e.Location.String() }

// Describe looks a cluster up once per run.
func (a *AWS) Describe(ctx context.Context, cluster Cluster) (Description, error) {
	return a.clusters.Get(ctx, cluster, func() (Description, error) { return a.DescribeAfresh(ctx, cluster) })
}

// DescribeAfresh asks EKS, whatever it said earlier.
func (a *AWS) DescribeAfresh(ctx context.Context, cluster Cluster) (Description, error) {
	cfg, err := a.RegionalConfig(ctx, cluster.Region, cluster.RoleARN)
	if err != nil {
		return Description{}, err
	}
	location := Location{Region: cfg.Region, Name: cluster.Name}
	out, err := eks.NewFromConfig(cfg).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &cluster.Name})
	if IsGone(err) {
		identity, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
		if err != nil {
			return Description{}, fmt.Errorf("EKS knows no cluster %s, and the account that was asked is unknown: %w", cluster.Name, err)
		}
		location.Account = aws.ToString(identity.Account)
		return Description{}, &NotFoundError{Location: location}
	}
	if err != nil {
		return Description{}, fmt.Errorf("looking up EKS cluster %s in %s: %w", cluster.Name, cfg.Region, err)
	}
	found := out.Cluster
	if found == nil {
		return Description{}, fmt.Errorf("EKS's answer for cluster %s is empty", cluster.Name)
	}
	if aws.ToString(found.Endpoint) == "" || found.CertificateAuthority == nil {
		return Description{}, fmt.Errorf("EKS cluster %s is %s and has no endpoint; run again when that has ended",
			cluster.Name, strings.ToLower(string(found.Status)))
	}
	parsed, err := arn.Parse(aws.ToString(found.Arn))
	if err != nil {
		return Description{}, fmt.Errorf("the ARN of EKS cluster %s: %w", cluster.Name, err)
	}
	location.Account = parsed.AccountID
	return Description{Location: location, Endpoint: *found.Endpoint, CA: aws.ToString(found.CertificateAuthority.Data)}, nil
}

// Region returns the region in which the cluster is looked for.
func (a *AWS) Region(ctx context.Context, cluster Cluster) (string, error) {
	cfg, err := a.RegionalConfig(ctx, cluster.Region, cluster.RoleARN)
	return cfg.Region, err
}
