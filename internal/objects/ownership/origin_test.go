package ownership

import (
	"slices"
	"strings"
	"testing"
)

func TestOriginsAreDistinctLabelValues(t *testing.T) {
	long := strings.Repeat("x", 80)
	origins := []string{
		Origin("team-a"), Origin("team a"), Origin("team/a"), Origin("ü"), Origin(long), Origin(long + "y"),
		FolderOrigin("default", "/a/root"), FolderOrigin("default", "/b/root"), FolderOrigin("other", "/a/root"), FolderOrigin("_", `C:\`),
	}
	for i, origin := range origins {
		if Origin(origin) != origin || slices.Index(origins, origin) != i {
			t.Errorf("%q is no label value, or not the only one", origin)
		}
	}
}
