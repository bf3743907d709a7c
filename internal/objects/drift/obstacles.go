package drift

import (
	"maps"
	"slices"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// An apply or a patch adds to what an object has. Where a default or somebody's edit cannot stand beside what is
// wanted, the result is invalid, so such an obstacle is replaced first.

var handlers = []string{"exec", "httpGet", "tcpSocket", "grpc", "sleep"}

// alternatives has, by the field that holds them, the fields of which only one may be set.
var alternatives = map[string][]string{
	"env": {"value", "valueFrom"}, "spec": {"minAvailable", "maxUnavailable"},
	"livenessProbe": handlers, "readinessProbe": handlers, "startupProbe": handlers, "postStart": handlers, "preStop": handlers,
}

// WithoutObstacles returns live as it must be before wanted can be applied. What earlier, our last text, has is no
// obstacle: the write itself removes it.
func WithoutObstacles(wanted, earlier, live *kube.Object) *kube.Object {
	if kube.RefOf(live).IsCustom() || live.GetAPIVersion() != wanted.GetAPIVersion() || kube.RefOf(live).IsCRD() {
		return live
	}
	cleared := live.DeepCopy()
	var earlierSpec any
	if earlier != nil {
		earlierSpec = earlier.Object["spec"]
	}
	clearObstacles("spec", wanted.Object["spec"], earlierSpec, cleared.Object["spec"])
	return cleared
}

func clearObstacles(field string, wanted, earlier, live any) {
	switch wanted := wanted.(type) {
	case kube.Fields:
		earlierFields, _ := earlier.(kube.Fields)
		if liveFields, ok := live.(kube.Fields); ok {
			replaceAlternative(field, wanted, earlierFields, liveFields)
			for name, child := range wanted {
				clearObstacles(name, child, earlierFields[name], liveFields[name])
			}
		}
	case []any:
		earlierItems, _ := earlier.([]any)
		liveItems, _ := live.([]any)
		for i, item := range wanted {
			at := counterpart(field, wanted, i, liveItems)
			if at < 0 {
				continue
			}
			var earlierItem any
			if was := IndexOfKey(field, KeyOf(field, liveItems[at]), earlierItems); was >= 0 {
				earlierItem = earlierItems[was]
			} else if KeyOf(field, liveItems[at]) != KeyOf(field, item) {
				restorePort(item, liveItems[at])
			}
			clearObstacles(field, item, earlierItem, liveItems[at])
		}
	}
}

// restorePort puts our number back in a port whose number was edited. Otherwise the write would add a second port of the
// same name.
func restorePort(wanted, live any) {
	wantedFields, _ := wanted.(kube.Fields)
	liveFields, _ := live.(kube.Fields)
	for _, name := range listKeys["ports"] {
		delete(liveFields, name)
		if value, ok := wantedFields[name]; ok {
			liveFields[name] = value
		}
	}
}

func replaceAlternative(field string, wanted, earlier, live kube.Fields) {
	choices := alternatives[field]
	switch field {
	case "strategy", "updateStrategy":
		// The server fills rollingUpdate in, and no other type may have it.
		if kind, _ := wanted["type"].(string); kind != "" && kind != "RollingUpdate" && wanted["rollingUpdate"] == nil {
			live["type"] = kind
			delete(live, "rollingUpdate")
		}
	case "volumes":
		choices = slices.DeleteFunc(slices.Concat(slices.Collect(maps.Keys(wanted)), slices.Collect(maps.Keys(live))), func(name string) bool { return name == "name" })
	}
	chosen := slices.IndexFunc(choices, func(name string) bool { return wanted[name] != nil })
	for _, name := range choices {
		isOnlyLive := live[name] != nil && wanted[name] == nil && earlier[name] == nil
		if chosen >= 0 && isOnlyLive {
			delete(live, name)
			live[choices[chosen]] = wanted[choices[chosen]]
		}
	}
}
