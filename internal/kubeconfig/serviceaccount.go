package kubeconfig

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// ServiceAccount asks a cluster for a token.
type ServiceAccount struct {
	Name      string       `tfsdk:"name"`
	Namespace string       `tfsdk:"namespace"`
	TTL       string       `tfsdk:"ttl"`
	Cluster   *kube.Access `tfsdk:"cluster"`
}

const (
	// defaultTTL is the most that EKS grants.
	defaultTTL  = "24h"
	shortestTTL = 10 * time.Minute
)

func (a ServiceAccount) ref() kube.Ref {
	return kube.Ref{APIVersion: "v1", Kind: "ServiceAccount", Namespace: cmp.Or(a.Namespace, "default"), Name: a.Name}
}

func (a ServiceAccount) ttl() (time.Duration, error) {
	ttl, err := time.ParseDuration(cmp.Or(a.TTL, defaultTTL))
	if err != nil || ttl < shortestTTL {
		return 0, input.Invalid("auth.service_account.ttl", "%q is not a duration of at least the 10 minutes that Kubernetes demands; write it as 30m or 24h", a.TTL)
	}
	return ttl, nil
}

func (a ServiceAccount) validate() error {
	_, err := a.ttl()
	return err
}

// requestToken returns the expiry that the server granted, which may be sooner than asked.
func (a ServiceAccount) requestToken(ctx context.Context, clusters *kube.Pool) (token string, expiresAt time.Time, err error) {
	ttl, err := a.ttl()
	if err != nil {
		return "", expiresAt, err
	}
	cluster, err := clusters.Connect(ctx, a.Cluster)
	if err != nil {
		return "", expiresAt, err
	}
	request := kube.NewObject(kube.Ref{APIVersion: "authentication.k8s.io/v1", Kind: "TokenRequest"},
		kube.Fields{"spec": kube.Fields{"expirationSeconds": int64(ttl.Seconds())}})
	granted, err := cluster.Create(ctx, a.ref(), request, "token")
	if err != nil {
		return "", expiresAt, fmt.Errorf("requesting a token for %s: %w", a.ref(), err)
	}
	expiresAt, err = time.Parse(time.RFC3339, kube.Text(granted, "status", "expirationTimestamp"))
	return kube.Text(granted, "status", "token"), expiresAt, err
}

// wasRecreated tells whether the account that token was issued to is gone. Without the right to look, it is not.
func (a ServiceAccount) wasRecreated(ctx context.Context, clusters *kube.Pool, token string) (bool, error) {
	cluster, err := clusters.Connect(ctx, a.Cluster)
	if err != nil {
		return false, err
	}
	live, err := cluster.Get(ctx, a.ref())
	if apierrors.IsForbidden(err) {
		return false, nil
	} else if live == nil {
		return err == nil, err
	}
	uid := accountUID(token)
	return uid != "" && uid != string(live.GetUID()), nil
}

func accountUID(token string) string {
	var claims struct {
		Kubernetes struct{ ServiceAccount struct{ UID string } } `json:"kubernetes.io"`
	}
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims) // A token of another form has no UID to compare.
	}
	return claims.Kubernetes.ServiceAccount.UID
}
