package objects

import (
	"errors"
	"maps"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ledger"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestBackupGoesWithItsLastValue(t *testing.T) {
	cluster := kubetest.NewCluster()
	backup := PatchBackup{Cluster: cluster, Of: kubetest.Object(t, "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: default, uid: u}}")}
	err := errors.Join(backup.Put(t.Context(), ledger.Withheld{"a": "1", "b": "2"}), backup.Drop(t.Context(), []string{"a"}))
	left, readErr := backup.Read(t.Context())
	if err != nil || readErr != nil || !maps.Equal(left, ledger.Withheld{"b": "2"}) {
		t.Fatal(left, err, readErr)
	}
	if err := backup.Drop(t.Context(), []string{"b"}); err != nil || len(cluster.Objects) > 0 {
		t.Fatal(cluster.Objects, err)
	}
	backup.Of = kube.NewObject(namespace, nil)
	if err := backup.Put(t.Context(), ledger.Withheld{"a": "1"}); !errors.Is(err, ErrNoBackup) {
		t.Fatalf("an object without a namespace gave %v", err)
	}
}
