package drift

import (
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// DropRepeatedEnv leaves of each variable of a container only the last, which is the one that counts. kubectl accepts
// a name twice, and server-side apply does not.
func DropRepeatedEnv(object *kube.Object) {
	if !kube.RefOf(object).IsCustom() {
		dropRepeatedEnv(object.Object["spec"])
	}
}

func dropRepeatedEnv(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropRepeatedEnv(item)
		}
	case kube.Fields:
		if env, isList := value["env"].([]any); isList {
			value["env"] = lastOfEach(env)
			return
		}
		for _, child := range value {
			dropRepeatedEnv(child)
		}
	}
}

func lastOfEach(env []any) []any {
	kept := []any{}
	for i, item := range env {
		name := nameOfItem(item)
		later := env[i+1:]
		next := slices.IndexFunc(later, func(other any) bool { return nameOfItem(other) == name })
		if next < 0 || name == "" {
			kept = append(kept, item)
			continue
		}
		// Up to its next definition, $(name) has meant this value.
		if text, isText := item.(kube.Fields)["value"].(string); isText {
			inline(later[:next+1], name, text)
		}
	}
	return kept
}

func inline(env []any, name, text string) {
	references := strings.NewReplacer("$$", "$$", "$("+name+")", text)
	for _, item := range env {
		fields, _ := item.(kube.Fields)
		if value, isText := fields["value"].(string); isText {
			fields["value"] = references.Replace(value)
		}
	}
}
