// Package migrate_test tests moving over from other providers.
package migrate_test

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }
