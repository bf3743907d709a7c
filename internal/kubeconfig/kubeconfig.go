// Package kubeconfig issues kubeconfigs and tells when one must be issued again.
package kubeconfig

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Request is a kubeconfig as its user wrote it.
type Request struct {
	ClusterName string
	// Server is looked up as far as it is empty.
	Server
	Auth Auth
}

// Server is an API server's URL and CA, as PEM or base64 of PEM.
type Server struct{ Endpoint, CA string }

// Auth is one kind of credential.
type Auth struct {
	EKS               *EKSAuth        `tfsdk:"eks"`
	Token             string          `tfsdk:"token"`
	ClientCertificate string          `tfsdk:"client_certificate"`
	ClientKey         string          `tfsdk:"client_key"`
	Exec              *kube.Exec      `tfsdk:"exec"`
	ServiceAccount    *ServiceAccount `tfsdk:"service_account"`
}

// EKSAuth is a signed token or, in mode "exec", a call of the AWS CLI.
type EKSAuth struct {
	Region  string `tfsdk:"region"`
	RoleARN string `tfsdk:"role_arn"`
	Mode    string `tfsdk:"mode"`
}

// Issued is a kubeconfig.
type Issued struct {
	Server
	Text string
	Life
}

// Life is the time for which a credential holds. ExpiresAt is zero if it has no known end.
type Life struct{ IssuedAt, ExpiresAt time.Time }

// Due tells whether a credential is within renewBefore of its end. Nil stands for two thirds of its life.
func (l Life) Due(renewBefore *time.Duration, now time.Time) bool {
	margin := l.ExpiresAt.Sub(l.IssuedAt) / 3 * 2
	if renewBefore != nil {
		margin = *renewBefore
	}
	return !l.ExpiresAt.IsZero() && !now.Before(l.ExpiresAt.Add(-margin))
}

// Renewable tells whether issuing again gives a credential that lasts longer.
func (a Auth) Renewable() bool {
	return a.ServiceAccount != nil || a.EKS != nil && a.EKS.Mode != "exec"
}

// Validate checks the credential without I/O.
func (a Auth) Validate() error {
	kinds := kube.Chosen(map[string]bool{
		"eks": a.EKS != nil, "token": a.Token != "", "client_certificate": a.ClientCertificate+a.ClientKey != "",
		"exec": a.Exec != nil, "service_account": a.ServiceAccount != nil,
	})
	if len(kinds) != 1 {
		return input.Invalid("auth", "%d credentials are given %q; set exactly one of eks, token, client_certificate with client_key, exec and service_account", len(kinds), kinds)
	}
	if a.ServiceAccount != nil {
		return a.ServiceAccount.validate()
	}
	_, _, err := input.KeyPair("auth", a.ClientCertificate, a.ClientKey)
	return err
}

// Validate checks what is given of the server.
func (s Server) Validate() error {
	if _, err := input.Certificates("ca_certificate", s.CA); err != nil || s.Endpoint == "" {
		return err
	}
	return input.Endpoint("endpoint", s.Endpoint)
}

// Validate checks the request without I/O.
func (r Request) Validate() error {
	if r.ClusterName == "" {
		return input.Invalid("cluster_name", "this is empty; give the cluster's name")
	}
	if r.Endpoint == "" && r.Auth.EKS == nil && r.Auth.ServiceAccount == nil {
		return input.Invalid("endpoint", "it can only be looked up for auth.eks and auth.service_account; give the API server's URL")
	}
	return cmp.Or(r.Server.Validate(), r.Auth.Validate())
}

// Issuer has what is needed to look clusters up and to make credentials.
type Issuer struct {
	AWS      *eks.AWS
	Clusters *kube.Pool
}

func (r Request) eksCluster() eks.Cluster {
	return eks.Cluster{Name: r.ClusterName, Region: r.Auth.EKS.Region, RoleARN: r.Auth.EKS.RoleARN}
}

// Resolve returns the request's server, with what it leaves out looked up.
func (i Issuer) Resolve(ctx context.Context, r Request) (Server, error) {
	var found Server
	switch {
	case r.Endpoint != "" && r.CA != "":
	case r.Auth.EKS != nil:
		description, err := i.AWS.Describe(ctx, r.eksCluster())
		if err != nil {
			return Server{}, err
		}
		found = Server{Endpoint: description.Endpoint, CA: description.CA}
	case r.Auth.ServiceAccount != nil:
		cluster, err := i.Clusters.Connect(ctx, r.Auth.ServiceAccount.Cluster)
		if err != nil {
			return Server{}, err
		}
		host, ca, err := cluster.Endpoint()
		if err != nil {
			return Server{}, err
		}
		found = Server{Endpoint: host, CA: string(ca)}
	}
	return Server{Endpoint: cmp.Or(r.Endpoint, found.Endpoint), CA: cmp.Or(r.CA, found.CA)}, nil
}

// Issue makes a kubeconfig with a fresh credential.
func (i Issuer) Issue(ctx context.Context, r Request) (issued Issued, err error) {
	if err := r.Validate(); err != nil {
		return issued, err
	}
	issued.Server, err = i.Resolve(ctx, r)
	if err != nil {
		return issued, err
	}
	ca, err := input.Certificates("ca_certificate", issued.CA)
	if err != nil {
		return issued, err
	}
	issued.IssuedAt = time.Now().UTC().Truncate(time.Second)
	user := &clientapi.AuthInfo{}
	issued.ExpiresAt, err = i.authenticate(ctx, r, user)
	if err != nil {
		return issued, err
	}
	name := r.ClusterName
	text, err := clientcmd.Write(clientapi.Config{
		Clusters:       map[string]*clientapi.Cluster{name: {Server: issued.Endpoint, CertificateAuthorityData: ca}},
		AuthInfos:      map[string]*clientapi.AuthInfo{name: user},
		Contexts:       map[string]*clientapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	issued.Text = string(text)
	return issued, err
}

func (i Issuer) authenticate(ctx context.Context, r Request, user *clientapi.AuthInfo) (expiresAt time.Time, err error) {
	switch auth := r.Auth; {
	case auth.EKS != nil && auth.EKS.Mode == "exec":
		region, err := i.AWS.Region(ctx, r.eksCluster())
		args := []string{"eks", "get-token", "--output", "json", "--region", region, "--cluster-name", r.ClusterName}
		if auth.EKS.RoleARN != "" {
			args = append(args, "--role-arn", auth.EKS.RoleARN)
		}
		user.Exec = (&kube.Exec{Command: "aws", Args: args}).Config()
		return time.Time{}, err
	case auth.EKS != nil:
		token, err := i.AWS.Token(ctx, r.eksCluster())
		user.Token = token.Value
		return token.ExpiresAt, err
	case auth.ServiceAccount != nil:
		user.Token, expiresAt, err = auth.ServiceAccount.requestToken(ctx, i.Clusters)
		return expiresAt, err
	case auth.ClientCertificate != "":
		user.ClientCertificateData, user.ClientKeyData, err = input.KeyPair("auth", auth.ClientCertificate, auth.ClientKey)
		if certificates, parseErr := cert.ParseCertsPEM(user.ClientCertificateData); parseErr == nil {
			expiresAt = certificates[0].NotAfter
		}
		return expiresAt, err
	}
	user.Token = strings.TrimSpace(r.Auth.Token)
	user.Exec = r.Auth.Exec.Config()
	return time.Time{}, nil
}

// Outdated says why an issued kubeconfig no longer fits its cluster. It does not look at expiry, which Life.Due does.
func (i Issuer) Outdated(ctx context.Context, r Request, issued Issued) (reasons []string, err error) {
	server, err := i.Resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	if server.Endpoint != issued.Endpoint {
		reasons = append(reasons, fmt.Sprintf("the endpoint is now %s", server.Endpoint))
	}
	if !bytes.Equal(input.PEM(server.CA), input.PEM(issued.CA)) {
		reasons = append(reasons, "the cluster's CA has changed")
	}
	if account := r.Auth.ServiceAccount; account != nil {
		file, err := clientcmd.Load([]byte(issued.Text))
		if err != nil || file.AuthInfos[r.ClusterName] == nil {
			return nil, errors.New("the kubeconfig in state cannot be read")
		}
		if revoked, err := account.wasRecreated(ctx, i.Clusters, file.AuthInfos[r.ClusterName].Token); err != nil {
			return nil, err
		} else if revoked {
			reasons = append(reasons, account.ref().String()+" was deleted, which revoked the token")
		}
	}
	return reasons, nil
}
