package diff

import (
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
)

// Change is an entry of a change set, for a program to read. Its JSON is a public format.
type Change struct {
	Action     string   `json:"action"`
	APIVersion string   `json:"api_version"`
	Kind       string   `json:"kind"`
	Namespace  string   `json:"namespace"`
	Name       string   `json:"name"`
	Fields     []string `json:"fields"`
}

// Changes returns every entry of the change set, uncut, and redacted as in Text.
func (r Report) Changes() []Change {
	v := newViewer(r.fullRedaction())
	changes := []Change{}
	add := func(action string, ref kube.Ref, fields []string) {
		changes = append(changes, Change{
			Action: action, APIVersion: ref.APIVersion, Kind: ref.Kind,
			Namespace: v.inAll.Hide(ref.Namespace), Name: v.inAll.Hide(ref.Name), Fields: append([]string{}, fields...),
		})
	}
	for _, effect := range r.Effects {
		e, isListed := r.entryOf(effect, v)
		// A check of the plan must hear of all that may go.
		if effect.MayGo {
			e.verb = deleting
		}
		if isListed {
			add(e.word, effect.Ref, linesIn(e.fields))
		}
	}
	for _, hook := range r.Hooks {
		hasEffect := slices.ContainsFunc(r.Effects, func(effect preview.Effect) bool { return effect.Ref == hook.Ref })
		if hook.Runs && !hasEffect {
			add("run", hook.Ref, nil)
		}
	}
	return changes
}

// IsCertain tells whether the apply deletes just what Changes has.
func (r Report) IsCertain() bool {
	return !r.Incomplete && !slices.ContainsFunc(r.Effects, func(effect preview.Effect) bool { return !effect.IsCertain() })
}
