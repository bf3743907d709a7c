package object

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/objects/readiness"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

var intoData = regexp.MustCompile(`^[\s{$.\['"]*(data|stringData)\b`)

func (m *model) checkExports() error {
	paths := texts(m.Exports)
	for _, name := range sortedKeys(paths) {
		if m.Exports.Elements()[name].IsUnknown() {
			continue
		}
		attribute := fmt.Sprintf("exports[%q]", name)
		if m.Kind.ValueString() == "Secret" && intoData.MatchString(paths[name]) {
			return input.Invalid(attribute, "exported is not sensitive, and so cannot have a Secret's data; read that with the ephemeral capt_object or its data source")
		}
		if err := readiness.CheckPath(attribute, paths[name]); err != nil {
			return err
		}
	}
	return nil
}

// exportedBy returns `exported` for a live object.
func (m *model) exportedBy(live *kube.Object) types.Map {
	found := map[string]string{}
	for name, path := range texts(m.Exports) {
		found[name] = strings.Join(readiness.TextsAt(ownership.WithoutSecretData(live), path), " ")
	}
	return shared.StringMap(found)
}

// emptyExports names those that found nothing.
func (m *model) emptyExports() (names []string) {
	exported := texts(m.Exported)
	for _, name := range sortedKeys(exported) {
		if exported[name] == "" {
			names = append(names, name)
		}
	}
	return names
}
