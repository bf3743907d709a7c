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

// PatchBackup is a Secret beside a patched object, with the former values that its ledgers withhold. It outlives whatever
// Terraform does to a patch's state, only those who read Secrets can read it, and it goes with the object.
type PatchBackup struct {
	Cluster Cluster
	// Of is the patched object.
	Of *kube.Object
}

// ErrNoBackup means that the object has no namespace, or that we may not keep Secrets there.
var ErrNoBackup = errors.New("no Secret can be kept beside it")

func (v PatchBackup) ref() kube.Ref {
	return kube.SecretRef(v.Of.GetNamespace(), "capt-patch-"+ownership.Digest(v.Of.GetUID()))
}

// Read returns the saved values. There are none if the backup does not exist, or cannot.
func (v PatchBackup) Read(ctx context.Context) (ledger.Withheld, error) {
	live, err := v.get(ctx)
	switch {
	case errors.Is(err, ErrNoBackup):
		return nil, nil
	case live == nil:
		return nil, err
	}
	return kube.DataOf(live), nil
}

func (v PatchBackup) get(ctx context.Context) (*kube.Object, error) {
	if v.Of.GetNamespace() == "" {
		return nil, ErrNoBackup
	}
	live, err := v.Cluster.Get(ctx, v.ref())
	return live, asBackupError(err)
}

func asBackupError(err error) error {
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsRequestEntityTooLargeError(err) {
		return ErrNoBackup
	}
	return err
}

// Put adds values. It comes before the write that withholds them.
func (v PatchBackup) Put(ctx context.Context, values ledger.Withheld) error {
	if len(values) == 0 {
		return nil
	}
	return v.change(ctx, func(kept ledger.Withheld) { maps.Copy(kept, values) })
}

// Drop removes values, and the backup with its last. It comes after the write that restores them.
func (v PatchBackup) Drop(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	return v.change(ctx, func(kept ledger.Withheld) {
		maps.DeleteFunc(kept, func(key, _ string) bool { return slices.Contains(keys, key) })
	})
}

func (v PatchBackup) change(ctx context.Context, edit func(ledger.Withheld)) error {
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
			_, err = Gate{cluster: v.Cluster}.Delete(ctx, Change{Ref: v.ref()}.Is(Delete, "is an empty backup"), live)
		default:
			_, err = v.Cluster.Write(ctx, v.holding(after, live), kube.WriteOptions{Manager: ownership.PatchFieldManager})
		}
		return asBackupError(err)
	})
}

func (v PatchBackup) holding(values ledger.Withheld, live *kube.Object) *kube.Object {
	secret := kube.NewSecret(v.ref(), ownership.Prefix+"patch", values)
	secret.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: v.Of.GetAPIVersion(), Kind: v.Of.GetKind(), Name: v.Of.GetName(), UID: v.Of.GetUID()}})
	kube.OnlyIfUnchanged(secret, live)
	return secret
}
