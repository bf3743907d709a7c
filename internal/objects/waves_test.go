package objects

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func TestWavesKeepWhatMayBearOnOthersInItsPlace(t *testing.T) {
	var changes ChangeSet
	var indexes []int
	for i, kind := range strings.Fields("Namespace Namespace" + strings.Repeat(" Deployment Secret ConfigMap", 4) + " ResourceQuota Service Pod Pod") {
		changes = append(changes, Change{Ref: kube.Ref{APIVersion: "v1", Kind: kind}})
		indexes = append(indexes, i)
	}
	for got, want := range map[string]string{
		fmt.Sprint(wavesOf(changes, indexes, false)):      "[[0 1] [4 7 10 13] [3 6 9 12] [2 5 8 11] [14] [15] [16 17]]",
		fmt.Sprint(wavesOf(changes, indexes, true)):       "[[0 1] [2 5 8 11] [3 6 9 12] [4 7 10 13] [14] [15] [16 17]]",
		fmt.Sprint(wavesOf(changes, indexes[2:5], false)): "[[2] [3] [4]]",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
