package diff

import (
	"fmt"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Hook is what an apply does about one of a chart's hooks.
type Hook struct {
	Ref kube.Ref
	// Events are those at which it runs in this apply, or if it does not, all that it has.
	Events                 []string
	Runs, IsNew, IsChanged bool
}

func (h Hook) novelty() string {
	switch {
	case h.IsNew:
		return "is new"
	case h.IsChanged:
		return "has changed"
	}
	return ""
}

func (h Hook) String() string {
	name := fmt.Sprintf("hook %s (%s)", h.Ref, strings.Join(h.Events, ", "))
	switch {
	case !h.Runs:
		return fmt.Sprintf("= %s %s, and this apply does not run it", name, h.novelty())
	case h.novelty() != "":
		return fmt.Sprintf("> run %s, which %s", name, h.novelty())
	}
	return "> run " + name
}
