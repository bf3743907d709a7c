package lifecycle

import (
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

func TestPlannedDeletionsDifferJustWhenTheObjectsDo(t *testing.T) {
	planned := func(names string) string {
		var refs []kube.Ref
		for name := range strings.FieldsSeq(names) {
			refs = append(refs, kube.NamespaceRef(name))
		}
		return DescribeDeletions(refs).String()
	}
	for _, c := range []struct {
		plan, apply string
		agree       bool
	}{
		{"a b", "b a", true},
		{"a b c d e", "e d c b a", true},
		{"", "a", false},
		{"a b c d", "a b c e", false},
	} {
		if (planned(c.plan) == planned(c.apply)) != c.agree {
			t.Errorf("%s and %s", planned(c.plan), planned(c.apply))
		}
	}
}
