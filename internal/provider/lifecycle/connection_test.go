package lifecycle

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

var errUnauthorized = apierrors.NewUnauthorized("expired")

// connectionWith has the words imported, forgets, protect, and own for a `cluster` with credentials in state.
func connectionWith(t *testing.T, words string) *Connection {
	services := new(shared.Services)
	services.Getenv = func(string) string { return "" }
	connection := &Connection{
		Services: services,
		Decoder:  shared.NewDecoder(t.Context(), new(diag.Diagnostics)),
		common:   &Common{Forget: types.BoolValue(strings.Contains(words, "forgets"))},
		private:  &private{Applied: !strings.Contains(words, "imported"), Location: new(eks.Location)},
	}
	if strings.Contains(words, "own") {
		connection.access = new(kube.Access)
	}
	if strings.Contains(words, "protect") {
		connection.common.DeletionPolicy = types.StringValue("protect")
	}
	return connection
}

func TestOnlyAClusterThatIsGoneDropsTheState(t *testing.T) {
	for _, c := range []struct {
		words  string
		answer error
		want   refreshOutcome
		fails  bool
	}{
		{"", nil, stateIsObserved, false},
		{"", kube.ErrClusterGone, stateGoes, false},
		{"imported", kube.ErrClusterGone, stateStays, false},
		{"", kube.ErrUnreachable, stateStays, true},
		{"forgets", kube.ErrUnreachable, stateStays, false},
		{"", errUnauthorized, stateStays, true},
		{"own", errUnauthorized, stateStays, false},
		{"", otherClusterError{}, stateStays, true},
		{"own", otherClusterError{}, stateStays, false},
		{"own", kube.ErrUntrusted, stateStays, false},
	} {
		connection := connectionWith(t, c.words)
		if got := connection.judgeRefresh(c.answer); got != c.want || connection.Diags.HasError() != c.fails {
			t.Errorf("%q after %v: got %d, %v", c.words, c.answer, got, connection.Diags)
		}
	}
}

func TestWhenADestroyThatFailedStillDropsTheState(t *testing.T) {
	for _, c := range []struct {
		words  string
		answer error
		want   bool
	}{
		{"", kube.ErrClusterGone, true},
		{"", kube.ErrUnreachable, false},
		{"forgets", kube.ErrUnreachable, true},
		{"forgets protect", kube.ErrUnreachable, false},
		{"forgets own", errUnauthorized, false},
	} {
		if err := connectionWith(t, c.words).judgeDiscard(c.answer); (err == nil) != c.want {
			t.Errorf("%q after %v: got %v", c.words, c.answer, err)
		}
	}
}
