// Package objects_test tests capt_manifests, capt_object and capt_patch.
package objects_test

import (
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }
