// Package cluster_test tests the ways into a cluster, and capt_kubeconfig.
package cluster_test

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }
