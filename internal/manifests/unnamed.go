package manifests

import (
	"maps"
	"path"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
)

// Unnamed returns the JSON pointers of what was set in a live object and wanted does not name, so that an adoption leaves
// it. withControllers counts what those have set too.
func Unnamed(wanted, live *kube.Object, withControllers bool) []string {
	live = live.DeepCopy()
	entries := live.GetManagedFields()
	if !withControllers {
		entries = slices.DeleteFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return drift.IsController(entry.Manager) })
	}
	if len(entries) == 0 {
		return nil
	}
	live.SetManagedFields(entries)
	authored := Authored(live)
	isFilledByKubernetes := kube.Text(live, "type") == string(corev1.SecretTypeServiceAccountToken)
	// An import leaves all of a Secret's data out, and so may its configuration.
	if kube.IsSecret(live) && !isFilledByKubernetes && len(kube.DataOf(wanted)) > 0 {
		authored.Object["data"] = live.Object["data"]
	}
	return unnamedIn("", authored.Object, drift.Stated(wanted).Object, authorsFields(live))
}

func unnamedIn(pointer string, authored, wanted any, owned kube.Fields) (pointers []string) {
	if wanted != nil && len(owned) == 0 {
		// The server replaces such a value whole.
		return nil
	}
	switch authored := authored.(type) {
	case kube.Fields:
		wantedFields, _ := wanted.(kube.Fields)
		for _, key := range slices.Sorted(maps.Keys(authored)) {
			below, isOwned := owned["f:"+key].(kube.Fields)
			if (isOwned || len(owned) == 0) && !isSpelledDefault(key, authored[key]) {
				pointers = append(pointers, unnamedIn(drift.Pointer(pointer, key), authored[key], wantedFields[key], below)...)
			}
		}
		return pointers
	case []any:
		wantedItems, _ := wanted.([]any)
		for i, item := range authored {
			below, _ := setOfItem(item, owned)
			counterpart := drift.CounterpartOf(path.Base(pointer), item, wantedItems)
			if counterpart == nil {
				pointers = append(pointers, pointer+"/"+strconv.Itoa(i))
			} else {
				pointers = append(pointers, unnamedIn(pointer+"/"+strconv.Itoa(i), item, counterpart, below)...)
			}
		}
		return pointers
	}
	if wanted != nil {
		return nil
	}
	return []string{pointer}
}

// isSpelledDefault finds what hashicorp/kubernetes writes although nobody has set it.
func isSpelledDefault(key string, value any) bool {
	switch key {
	case "automountServiceAccountToken":
		return value == true
	case "defaultMode":
		return value == int64(0o644)
	case "divisor":
		return value == "1"
	case "replicas", "minReplicas", "completions", "parallelism":
		return value == int64(1)
	case "updateStrategy":
		strategy, _ := value.(kube.Fields)
		return strategy["type"] == "RollingUpdate" && isUsualRollingUpdate(strategy["rollingUpdate"])
	case "operator":
		return value == "Equal"
	}
	return slices.Contains([]any{nil, "", false, int64(0)}, value)
}

func isUsualRollingUpdate(value any) bool {
	settings, _ := value.(kube.Fields)
	for key, setting := range settings {
		isUsual := setting == int64(0) || key == "maxUnavailable" && setting == int64(1)
		if !isUsual {
			return false
		}
	}
	return true
}
