// Package objects keeps the Kubernetes objects of one resource. Observe reads them, the pure Decide gives a ChangeSet,
// and execute carries that out. Every deletion of an object that the provider makes is decided here.
package objects

import (
	"crypto/rand"
	"encoding/hex"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Holder is one Terraform resource, as the marks in a cluster name it.
type Holder struct {
	// ID is new with every create.
	ID string
	// Origin names the state that the resource is in. It is a valid label value.
	Origin string
	// Legacy is the mark that state format 0 gives such a resource. It names no state.
	Legacy string
	// Unfinished is true from the start of a create until that has succeeded.
	Unfinished bool
	// Release is set if the objects are a Helm release's, and so carry Helm's marks in place of ours.
	Release ReleaseName
}

// ReleaseName names a Helm release.
type ReleaseName struct{ Namespace, Name string }

func (r ReleaseName) String() string { return r.Namespace + "/" + r.Name }

const idLength = 16

// NewID returns the id of a new holder.
func NewID() string {
	id := make([]byte, idLength/2)
	_, _ = rand.Read(id) // It never fails.
	return hex.EncodeToString(id)
}

// DerivedID returns the id of a resource whose state has none yet. It is the same in every run, since a run may die
// after it has written the id to the cluster and before state has it.
func DerivedID(legacy, origin string) string { return input.Digest(legacy, origin)[:idLength] }

// Is tells whether a mark's id is this holder's. A create has no state, and so no claim to a legacy mark.
func (h Holder) Is(id string) bool {
	return id != "" && (id == h.ID || id == h.Legacy && !h.Unfinished)
}

func (h Holder) isRelease() bool { return h.Release != ReleaseName{} }

var notInLabels = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// originNameLength leaves room in a label for a digest.
const originNameLength = 50

// Origin returns the origin that a provider's `owner` stands for.
func Origin(owner string) string {
	if len(validation.IsValidLabelValue(owner)) == 0 {
		return owner
	}
	return originOf(owner, owner)
}

// DefaultOrigin returns the origin of a workspace in a working folder.
func DefaultOrigin(workspace, folder string) string {
	return originOf(workspace+"."+folder[strings.LastIndexAny(folder, `/\`)+1:], workspace+"\n"+folder)
}

func originOf(name, identity string) string {
	name = notInLabels.ReplaceAllString(name, "-")
	name = name[:min(len(name), originNameLength)]
	return strings.TrimLeft(name+"."+input.Digest(identity)[:12], "._-")
}
