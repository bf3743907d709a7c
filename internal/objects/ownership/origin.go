package ownership

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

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

// FolderOrigin returns the origin of a workspace in a working folder.
func FolderOrigin(workspace, folder string) string {
	return originOf(workspace+"."+folder[strings.LastIndexAny(folder, `/\`)+1:], workspace+"\n"+folder)
}

// BackendOrigin returns the origin of a workspace whose state a backend stores at a location.
func BackendOrigin(workspace, backendType string, location []string) string {
	return originOf(workspace+"."+backendType, fmt.Sprintf("%q %q %q", workspace, backendType, location))
}

func originOf(name, identity string) string {
	name = notInLabels.ReplaceAllString(name, "-")
	name = name[:min(len(name), originNameLength)]
	return strings.TrimLeft(name+"."+input.Digest(identity)[:12], "._-")
}
