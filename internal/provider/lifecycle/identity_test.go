package lifecycle

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func TestWhichClusterAPlanBindsACreateTo(t *testing.T) {
	for seen, want := range map[kube.Identity]types.String{
		{UID: "uid"}:                       types.StringValue("uid"),
		{UID: "uid", EKSLocation: "eks/a"}: types.StringValue("eks/a"),
		{UID: "uid", EKSName: "a"}:         types.StringUnknown(),
		{CA: "ca-a"}:                       types.StringUnknown(),
	} {
		connection := &Connection{seen: &foundCluster{Identity: seen}}
		if got := connection.plannedClusterID(); !got.Equal(want) {
			t.Errorf("%+v: got %s", seen, got)
		}
	}
}

func TestOlderStateLearnsOnlyAClusterThatHasItsObjects(t *testing.T) {
	for _, c := range []struct {
		recorded string
		holdsAny bool
		want     string
	}{
		{holdsAny: false, want: ""},
		{holdsAny: true, want: "uid"},
		{recorded: "ca-a", holdsAny: false, want: "uid"},
	} {
		connection := &Connection{common: new(Common), private: new(private), recordedID: c.recorded, seen: &foundCluster{Identity: kube.Identity{UID: "uid"}}}
		connection.recordRefreshedCluster(c.holdsAny)
		if got := connection.common.ClusterID.ValueString(); got != c.want || connection.needsRefill() {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
