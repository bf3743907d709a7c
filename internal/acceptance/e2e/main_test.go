//go:build e2e

// Package e2e_test tests the provider and the modules beside real controllers.
package e2e_test

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }
