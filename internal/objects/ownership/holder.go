// Package ownership says who holds an object: the holders, the marks that name them, and the fields that each has written.
// It does no I/O.
package ownership

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Holder is one Terraform resource, as the marks in a cluster name it.
type Holder struct {
	// ID is new with every create.
	ID string
	// Origin names the state that the resource is in. It is a valid label value.
	Origin string
	// FolderOrigin is the name that the state had while it was named by its folder. It is "" under an `owner`.
	FolderOrigin string
	// Legacy is the mark that state format 0 gives such a resource. It names no state.
	Legacy string
	// Unfinished is true from the start of a create until that has succeeded.
	Unfinished bool
	// Installation is set if an installer writes the objects, which then carry its marks in place of ours.
	Installation installers.Installation
}

const idLength = 16

// Digest is the short digest that marks hold.
func Digest(parts ...any) string { return input.Digest(parts...)[:idLength] }

// NewID returns the id of a new holder.
func NewID() string {
	id := make([]byte, idLength/2)
	_, _ = rand.Read(id) // It never fails.
	return hex.EncodeToString(id)
}

// DerivedID returns the id of a resource whose state has none yet. It is the same in every run, since a run may die
// after it has written the id to the cluster and before state has it.
func DerivedID(legacy, origin string) string { return Digest(legacy, origin) }

// Is tells whether a mark's id is this holder's. A create has no state, and so no claim to a legacy mark.
func (h Holder) Is(id string) bool {
	isOurLegacyMark := id == h.Legacy && !h.Unfinished
	return id != "" && (id == h.ID || isOurLegacyMark)
}

// SharesOrigin tells whether a mark's origin names the holder's own state.
func (h Holder) SharesOrigin(origin string) bool {
	return origin == h.Origin || origin != "" && origin == h.FolderOrigin
}

// IsNamedByFolder tells whether the holder's state gets another name in each working folder.
func (h Holder) IsNamedByFolder() bool { return h.Origin == h.FolderOrigin }

// IsInstallation tells whether an installer writes the holder's objects.
func (h Holder) IsInstallation() bool { return !h.Installation.IsZero() }

// MarkOn returns the holder's own mark on an object.
func (h Holder) MarkOn(live *kube.Object) (own Mark, held bool) {
	for _, m := range MarksOn(live) {
		if h.Is(m.ID) {
			return m, true
		}
	}
	return Mark{}, false
}

// Holds tells whether the object carries the holder's mark. Our own marks override an installer's.
func (h Holder) Holds(live *kube.Object) bool {
	if h.IsInstallation() {
		return installers.Of(live) == h.Installation && h.Rival(live) == ""
	}
	_, held := h.MarkOn(live)
	return held
}

// Rival names whoever holds an object instead of this holder, or is "". Those who share a Namespace are no rivals.
func (h Holder) Rival(live *kube.Object) string {
	marks := MarksOn(live)
	_, isMarkedOurs := h.MarkOn(live)
	switch {
	case isMarkedOurs, h.shares(live):
		return ""
	case len(marks) > 0:
		return fmt.Sprintf("another resource (%s)", marks[0])
	}
	return installers.Claimant(live, h.Installation)
}

// shares tells whether an object is a Namespace that the holder may hold along with others.
func (h Holder) shares(live *kube.Object) bool {
	switch {
	case !kube.RefOf(live).IsNamespace():
		return false
	case h.IsInstallation():
		return installers.Of(live) == h.Installation
	}
	return len(MarksOn(live)) > 0 || installers.IsMarked(live)
}

// OtherInstallation names the installation, other than the holder's own, whose marks an object has, or returns "".
func (h Holder) OtherInstallation(live *kube.Object) string {
	if !installers.IsMarked(live) || installers.Of(live) == h.Installation {
		return ""
	}
	return installers.Of(live).Title()
}

// InstallationAmong names an object's installation if its installer is among some field managers, or returns "".
func InstallationAmong(managers map[string]bool, live *kube.Object) string {
	if !managers[installers.FieldManager] {
		return ""
	}
	return Holder{}.OtherInstallation(live)
}
