package objects

import (
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// Vault is a Secret beside a patched object, with the former values that its ledgers withhold. It outlives whatever
// Terraform does to a patch's state, only those who read Secrets can read it, and it goes with the object.
type Vault struct {
	Cluster Cluster
	// Of is the patched object.
	Of *kube.Object
}

// ErrNoVault means that the object has no namespace, or that we may not keep Secrets there.
var ErrNoVault = errors.New("no Secret can be kept beside it")

func (v Vault) ref() kube.Ref {
	return kube.SecretRef(v.Of.GetNamespace(), "capt-patch-"+hold.Digest(v.Of.GetUID()))
}

// Read returns no values where there is no vault, or can be none.
func (v Vault) Read(ctx context.Context) (ledger.Withheld, error) {
	live, err := v.get(ctx)
	switch {
	case errors.Is(err, ErrNoVault):
		return nil, nil
	case live == nil:
		return nil, err
	}
	return kube.DataOf(live), nil
}

func (v Vault) get(ctx context.Context) (*kube.Object, error) {
	if v.Of.GetNamespace() == "" {
		return nil, ErrNoVault
	}
	live, err := v.Cluster.Get(ctx, v.ref())
	return live, asVaultError(err)
}

func asVaultError(err error) error {
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsRequestEntityTooLargeError(err) {
		return ErrNoVault
	}
	return err
}

// Put adds values. It comes before the write that withholds them.
func (v Vault) Put(ctx context.Context, values ledger.Withheld) error {
	if len(values) == 0 {
		return nil
	}
	return v.change(ctx, func(kept ledger.Withheld) { maps.Copy(kept, values) })
}

// Drop removes values, and the vault with its last. It comes after the write that restores them.
func (v Vault) Drop(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	return v.change(ctx, func(kept ledger.Withheld) {
		maps.DeleteFunc(kept, func(key, _ string) bool { return slices.Contains(keys, key) })
	})
}

func (v Vault) change(ctx context.Context, edit func(ledger.Withheld)) error {
	return kube.WhileContended(func() error {
		live, err := v.get(ctx)
		if err != nil {
			return err
		}
		before := ledger.Withheld{}
		if live != nil {
			before = kube.DataOf(live)
		}
		after := maps.Clone(before)
		edit(after)
		switch {
		case maps.Equal(before, after):
		case len(after) == 0:
			_, err = gate{cluster: v.Cluster}.delete(ctx, Change{Ref: v.ref()}.Is(Delete, "is an empty vault"), live)
		default:
			_, err = v.Cluster.Write(ctx, v.holding(after, live), kube.WriteOptions{Manager: hold.PatchFieldManager})
		}
		return asVaultError(err)
	})
}

func (v Vault) holding(values ledger.Withheld, live *kube.Object) *kube.Object {
	secret := kube.NewSecret(v.ref(), hold.Prefix+"patch", values)
	secret.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: v.Of.GetAPIVersion(), Kind: v.Of.GetKind(), Name: v.Of.GetName(), UID: v.Of.GetUID()}})
	kube.OnlyIfUnchanged(secret, live)
	return secret
}
