// Package secrets_test tests that secrets reach no plan, log or diagnostic.
package secrets_test

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }
