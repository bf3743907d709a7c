package addon

import (
	vars "github.com/capt-project/terraform-provider-capt/internal/flux/variables"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
)

// Redaction says which values the diff of an add-on may show. Sensitive variables only ever stand in a Secret.
func Redaction(effects []preview.Effect, variables vars.Set, mode diff.Mode) diff.Redaction {
	redaction := diff.Redaction{ShowsRest: true, Secrets: variables.Secrets()}
	if mode == diff.Full {
		return redaction
	}
	for _, effect := range effects {
		if effect.Before == nil || effect.After == nil {
			continue
		}
		states := []*kube.Object{effect.Before, effect.After}
		// A URL may have a password in it.
		for _, field := range []string{"values", "postBuild", "url"} {
			redaction.Private = redaction.Private.With(diff.LeavesOf(states, "spec", field))
		}
	}
	return redaction
}
