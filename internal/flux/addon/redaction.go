package addon

import (
	vars "github.com/capt-project/terraform-provider-capt/internal/flux/variables"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
)

// Veil says which values the diff of an add-on may show. Sensitive variables only ever stand in a Secret.
func Veil(effects []objects.Effect, variables vars.Set, mode diff.Mode) diff.Veil {
	veil := diff.Veil{ShowsRest: true, Secrets: variables.Secrets()}
	if mode == diff.Full {
		return veil
	}
	for _, effect := range effects {
		if effect.Before == nil || effect.After == nil {
			continue
		}
		states := []*kube.Object{effect.Before, effect.After}
		// A URL may have a password in it.
		for _, field := range []string{"values", "postBuild", "url"} {
			veil.Private = veil.Private.With(diff.LeavesOf(states, "spec", field))
		}
	}
	return veil
}
