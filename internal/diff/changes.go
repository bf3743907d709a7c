package diff

import (
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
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

// Changes returns all that Text shows or cuts, under the same veil.
func (r Report) Changes() []Change {
	v, changes := newViewer(r.veil()), []Change{}
	add := func(action string, ref kube.Ref, fields []string) {
		changes = append(changes, Change{
			Action: action, APIVersion: ref.APIVersion, Kind: ref.Kind,
			Namespace: v.inAll.Hide(ref.Namespace), Name: v.inAll.Hide(ref.Name), Fields: append([]string{}, fields...),
		})
	}
	for _, effect := range r.Effects {
		if e, isListed := r.entryOf(effect, v); isListed {
			add(e.word, effect.Ref, e.fields)
		}
	}
	for _, hook := range r.Hooks {
		if hook.Runs {
			add("run", hook.Ref, nil)
		}
	}
	return changes
}

// OfDeleting returns the report of deleting objects.
func OfDeleting(refs []kube.Ref) (report Report) {
	for _, ref := range refs {
		report.Effects = append(report.Effects, objects.Effect{Change: objects.Change{Ref: ref, Action: objects.Delete}})
	}
	return report
}
