package release

import (
	"fmt"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func TestRevisionIsAdmittedOnlyOnTheHistoryThatWasDecidedOn(t *testing.T) {
	for number, refusal := range map[int]string{2: "", 3: "somebody else made revision 2"} {
		g := &guard{history: historyOf("deployed:us", time.Time{}), mark: marks["us"], inputs: "inputs"}
		next := &engine.Revision{Number: number}
		var err error
		next.Labels, err = g.Admit(next)
		kubetest.WantError(t, fmt.Sprint("revision ", number), err, refusal)
		if isMarked := wasMarked(next) && next.Labels[fingerprintLabel] != ""; isMarked != (refusal == "") {
			t.Errorf("revision %d has %v", number, next.Labels)
		}
	}
}
