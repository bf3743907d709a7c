package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// ErrNoCluster means that neither the resource nor the provider names a cluster.
var ErrNoCluster = errors.New("no cluster is configured; set `cluster` on the resource or the provider, or set KUBE_CONFIG_PATH")

// Pool shares one connection per cluster between all resources.
type Pool struct {
	// TrustsSecrets sets `trusted` for every kubeconfig in a Secret.
	TrustsSecrets bool
	aws           *eks.AWS
	fallback      *Access
	clusters      memo.Map[string, *Cluster]
	contacts      memo.Map[string, contact]
	identities    memo.Map[*Cluster, Identity]
	hasWritten    atomic.Bool
}

// NewPool returns a pool whose default cluster is fallback, which may be nil.
func NewPool(aws *eks.AWS, fallback *Access) *Pool { return &Pool{aws: aws, fallback: fallback} }

// Connect returns the cluster that access describes, or the provider's if it is nil.
func (p *Pool) Connect(ctx context.Context, access *Access) (*Cluster, error) {
	access = cmp.Or(access, p.fallback)
	if access == nil {
		return nil, ErrNoCluster
	}
	key, err := json.Marshal(access)
	if err != nil {
		return nil, err
	}
	return p.clusters.Get(ctx, string(key), func() (*Cluster, error) {
		if err := access.Validate("cluster"); err != nil {
			return nil, err
		}
		return newCluster(ctx, &p.hasWritten, func(ctx context.Context) (login, error) { return p.login(ctx, access.inOurNames()) })
	})
}

// Address tells clusters apart without I/O, and stays the same when credentials are rotated.
// Two ways into one cluster may have different addresses.
func (p *Pool) Address(access *Access) string {
	switch a := cmp.Or(access, p.fallback).inOurNames(); {
	case a == nil:
		return "none"
	case a.EKS != nil:
		return fmt.Sprintf("eks %q %q %q", a.EKS.Name, a.EKS.Region, a.EKS.RoleARN)
	case a.Secret != nil:
		return fmt.Sprintf("secret {%q %q %q} %q", a.Secret.Name, a.Secret.Namespace, a.Secret.Key, a.Context)
	case len(a.ConfigPaths) > 0:
		return fmt.Sprintf("files %q %q", a.ConfigPaths, a.Context)
	case a.Kubeconfig != "":
		if chosen, err := parseKubeconfig(a.Kubeconfig, a.Context); err == nil {
			return fmt.Sprintf("server %q %q", chosen.config.Host, cmp.Or(a.TLSServerName, chosen.config.ServerName))
		}
		return "invalid"
	case a.Host != "":
		return fmt.Sprintf("server %q %q", a.Host, a.TLSServerName)
	case a.InCluster:
		return "in_cluster"
	default:
		return fmt.Sprintf("file %q %q", a.KubeconfigPath, a.Context)
	}
}

// login is an endpoint with credentials. renewAt is zero if their end is unknown.
type login struct {
	config  *rest.Config
	renewAt time.Time
	// context is the name of the kubeconfig's context, if there is one.
	context string
}

func (p *Pool) login(ctx context.Context, a *Access) (login, error) {
	result, err := p.wayIn(ctx, a)
	if err != nil {
		return result, err
	}
	return result, errors.Join(a.applyTo(result.config), anchorPlugin(result.config))
}

func (p *Pool) wayIn(ctx context.Context, a *Access) (result login, err error) {
	switch {
	case a.EKS != nil:
		return p.eksLogin(ctx, *a)
	case a.Secret != nil:
		result, err = p.kubeconfigFromSecret(ctx, a)
	case a.InCluster:
		result.config, err = rest.InClusterConfig()
		if err != nil {
			err = fmt.Errorf("cluster.in_cluster works only inside a pod: %w", err)
		}
	case a.KubeconfigPath != "":
		result, err = readKubeconfigs([]string{a.KubeconfigPath}, a.Context)
		if err != nil {
			err = input.Invalid("cluster.kubeconfig_path", "%w", err)
		}
	case len(a.ConfigPaths) > 0:
		result, err = readKubeconfigs(a.ConfigPaths, a.Context)
		if err != nil {
			err = input.Invalid("cluster.config_paths", "%w", err)
		}
	case a.Kubeconfig != "":
		result, err = parseKubeconfig(a.Kubeconfig, a.Context)
	default:
		result.config, err = a.spelledOut("cluster")
	}
	return result, err
}

func (p *Pool) eksLogin(ctx context.Context, a Access) (login, error) {
	if a.Host == "" {
		found, err := p.aws.Describe(ctx, *a.EKS)
		if err != nil {
			return login{}, err
		}
		a.Host = found.Endpoint
		a.CACertificate = found.CA
	}
	token, err := p.aws.Token(ctx, *a.EKS)
	if err != nil {
		return login{}, err
	}
	a.Token = token.Value
	config, err := a.spelledOut("cluster")
	return login{config: config, renewAt: time.Now().Add(time.Until(token.ExpiresAt) / 2)}, err
}

func (p *Pool) kubeconfigFromSecret(ctx context.Context, a *Access) (login, error) {
	if p.fallback == nil || p.fallback.Secret != nil {
		return login{}, input.Invalid("cluster.secret", "the Secret is read from the provider's cluster; give the provider a `cluster` that is not itself a Secret")
	}
	management, err := p.Connect(ctx, nil)
	if err != nil {
		return login{}, err
	}
	ref := SecretRef(cmp.Or(a.Secret.Namespace, "default"), a.Secret.Name)
	data, err := management.Data(ctx, ref)
	if err != nil {
		return login{}, err
	}
	if data == nil {
		return login{}, fmt.Errorf("%w: %s, which holds its kubeconfig, does not exist", ErrUnreachable, ref)
	}
	key := cmp.Or(a.Secret.Key, "value")
	text, ok := data[key]
	if !ok {
		return login{}, input.Invalid("cluster.secret.key", "%s has no key %q; name the key that holds the kubeconfig", ref, key)
	}
	var chosen login
	file, err := loadKubeconfig(text)
	if err == nil && !a.Secret.Trusted && !p.TrustsSecrets {
		err = checkUntrusted(file, a.Context)
	}
	if err == nil {
		chosen, err = selectContext(file, a.Context, nil)
	}
	if err != nil {
		return login{}, input.Invalid("cluster.secret", "key %q of %s: %w", key, ref, err)
	}
	return chosen, nil
}

type contact struct {
	cluster *Cluster
	err     error
}

// Contact returns a cluster that has answered within limit. It asks each once, so that one that does not exist yet
// costs a plan one short wait.
func (p *Pool) Contact(ctx context.Context, access *Access, limit time.Duration) (*Cluster, error) {
	key, _ := json.Marshal(access) // It has only strings.
	made, err := p.contacts.Get(ctx, string(key), func() (made contact, _ error) {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		made.cluster, made.err = p.Connect(ctx, access)
		if made.err == nil {
			_, made.err = made.cluster.Discover(ctx, time.Time{})
		}
		return made, nil
	})
	return made.cluster, cmp.Or(err, made.err)
}
