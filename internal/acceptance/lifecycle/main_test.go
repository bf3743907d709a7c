// Package lifecycle_test tests what holds for every resource type: its life cycle, faults, and the state of earlier
// formats.
package lifecycle_test

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }
