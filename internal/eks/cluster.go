package eks

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// Cluster names an EKS cluster and the role to reach it as.
type Cluster struct {
	Name    string `tfsdk:"name"`
	Region  string `tfsdk:"region"`
	RoleARN string `tfsdk:"role_arn"`
}

// Home is where a cluster lives.
type Home struct {
	Account string `json:"account"`
	Region  string `json:"region"`
	Name    string `json:"name"`
}

func (h Home) String() string {
	return fmt.Sprintf("EKS cluster %s in account %s, region %s", h.Name, h.Account, h.Region)
}

// Description is what EKS says about a cluster.
type Description struct {
	Home     Home
	Endpoint string
	// CA is base64 of PEM.
	CA string
}

// NotFoundError is EKS's own word that no such cluster exists at Home.
type NotFoundError struct{ Home Home }

func (e *NotFoundError) Error() string { return "there is no " + e.Home.String() }

// Describe looks a cluster up once per run.
func (a *AWS) Describe(ctx context.Context, cluster Cluster) (Description, error) {
	return a.clusters.Get(ctx, cluster, func() (Description, error) { return a.DescribeAfresh(ctx, cluster) })
}

// DescribeAfresh asks EKS, whatever it said earlier.
func (a *AWS) DescribeAfresh(ctx context.Context, cluster Cluster) (Description, error) {
	cfg, err := a.regionalConfig(ctx, cluster.Region, cluster.RoleARN)
	if err != nil {
		return Description{}, err
	}
	home := Home{Region: cfg.Region, Name: cluster.Name}
	out, err := eks.NewFromConfig(cfg).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &cluster.Name})
	if notFound := new(types.ResourceNotFoundException); errors.As(err, &notFound) {
		identity, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
		if err != nil {
			return Description{}, fmt.Errorf("EKS knows no cluster %s, and the account that was asked is unknown: %w", cluster.Name, err)
		}
		home.Account = aws.ToString(identity.Account)
		return Description{}, &NotFoundError{Home: home}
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
	home.Account = parsed.AccountID
	return Description{Home: home, Endpoint: *found.Endpoint, CA: aws.ToString(found.CertificateAuthority.Data)}, nil
}

// Region returns the region in which the cluster is looked for.
func (a *AWS) Region(ctx context.Context, cluster Cluster) (string, error) {
	cfg, err := a.regionalConfig(ctx, cluster.Region, cluster.RoleARN)
	return cfg.Region, err
}
