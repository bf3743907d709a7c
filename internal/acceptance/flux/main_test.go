// Package flux_test tests add-ons.
package flux_test

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }
