// Package plan_test tests what a plan shows, and that an apply keeps to it.
package plan_test

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }
