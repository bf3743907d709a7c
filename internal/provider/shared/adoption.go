package shared

import (
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/capt-project/terraform-provider-capt/internal/diff"
)

// StrictAdoptionAttribute is `strict_adoption`.
func StrictAdoptionAttribute() schema.Attribute {
	return OptionalBool("Refuses to take over what runs if that would change it: in the plan where it can be known, and otherwise before the first write. Later changes are not affected.")
}

// CheckAdoption is what strict_adoption makes of a preview.
func CheckAdoption(report diff.Report, err error) error {
	const shown = 5
	if altered := report.AlteredByAdoption(); err == nil && len(altered) > 0 {
		return fmt.Errorf("strict_adoption refuses to take over what is not as configured: %s\nMake the configuration match what runs, or switch strict_adoption off",
			strings.Join(altered[:min(len(altered), shown)], "; "))
	}
	return err
}
