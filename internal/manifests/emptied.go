package manifests

import (
	"path/filepath"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
)

// part is a file, a folder, a glob or a kustomization. One that turns empty is more likely the work of a generator
// that failed than a wish to delete its objects.
type part struct {
	path  string
	gives bool
	// isInner means that a kustomization has read it, perhaps for something other than objects.
	isInner             bool
	attribute, toMeanIt string
}

func (p part) digest() string { return ownership.Digest(filepath.Clean(p.path)) }

// Givers returns a digest of the path of each file or folder that gave objects. It is part of the state format.
func (d Documents) Givers() []string {
	givers := []string{}
	for _, p := range d.parts {
		if p.gives {
			givers = append(givers, p.digest())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(givers)))
}

// CheckEmptied refuses a part that was among the givers of the last apply and gives nothing now. State of format 1
// has no givers: there, any empty part counts if objects would go.
func (d Documents) CheckEmptied(givers []string, dropsObjects bool) error {
	for _, p := range d.parts {
		gave := slices.Contains(givers, p.digest())
		mayHaveGiven := givers == nil && dropsObjects && !p.isInner
		if !p.gives && (gave || mayHaveGiven) {
			return input.Missing("%s: %s gave objects at the last apply and gives none now; restore it, or to delete them, %s", p.attribute, p.path, p.toMeanIt)
		}
	}
	return nil
}
