package manifests

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Authored returns a live object as a person would have written it: without its status, a Secret's data, and what
// the server and Kubernetes' controllers have filled in.
func Authored(live *kube.Object) *kube.Object {
	object := drift.Stated(ownership.WithoutSecretData(live))
	ownership.RemoveMarks(object)
	annotations := object.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	object.SetAnnotations(annotations)
	if len(live.GetManagedFields()) > 0 {
		// With the dot, a set is never taken for the whole.
		object.Object = ownedPart(object.Object, input.Merge(authorsFields(live), kube.Fields{".": kube.Fields{}})).(kube.Fields)
	}
	if !kube.RefOf(live).IsCustom() {
		dropDefaults(live.GetKind(), object.Object)
	}
	return object
}

// WithoutSecrets takes what is called a password, or has a login, out of an authored object, and returns the paths of
// that. It takes out whole what the server only writes whole, so that a write of the rest leaves it in the cluster.
func WithoutSecrets(authored, live *kube.Object) (leftOut []string) {
	return leaveOutSecrets("", authored.Object, authorsFields(live))
}

func leaveOutSecrets(path string, fields, owned kube.Fields) (leftOut []string) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !hasSecret(key, fields[key]) {
			continue
		}
		childPath := strings.TrimPrefix(path+"."+key, ".")
		below, _ := owned["f:"+key].(kube.Fields)
		child, isMap := fields[key].(kube.Fields)
		items, isList := fields[key].([]any)
		switch {
		case isMap && (len(below) > 0 || len(owned) == 0):
			leftOut = append(leftOut, leaveOutSecrets(childPath, child, below)...)
		case isList && len(below) > 0:
			var inItems []string
			fields[key], inItems = itemsWithoutSecrets(childPath, items, below)
			leftOut = append(leftOut, inItems...)
		default:
			delete(fields, key)
			leftOut = append(leftOut, childPath)
		}
	}
	return leftOut
}

func itemsWithoutSecrets(path string, items []any, owned kube.Fields) (kept []any, leftOut []string) {
	kept = []any{}
	for i, item := range items {
		fields, _ := item.(kube.Fields)
		itemPath := fmt.Sprintf("%s[%s]", path, cmp.Or(drift.KeyOf("", item), strconv.Itoa(i)))
		if _, isVariable := fields["value"]; (isVariable || fields == nil) && hasSecret("", item) {
			leftOut = append(leftOut, itemPath)
			continue
		}
		below, _ := setOfItem(item, owned)
		leftOut = append(leftOut, leaveOutSecrets(itemPath, fields, below)...)
		kept = append(kept, item)
	}
	return kept, leftOut
}

func hasSecret(key string, value any) bool {
	switch value := value.(type) {
	case kube.Fields:
		name, _ := value["name"].(string)
		if text, isText := value["value"].(string); isText && hasSecret(name, text) {
			return true
		}
		return slices.ContainsFunc(slices.Collect(maps.Keys(value)), func(key string) bool { return hasSecret(key, value[key]) })
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return hasSecret(key, item) || isSecretFlag(item) })
	}
	return redact.MayBeSecret(value) && (redact.IsSecretKey(key) || redact.HasSecretSetting(fmt.Sprint(value)))
}

// isSecretFlag finds an argument such as --password, whose value is the next.
func isSecretFlag(item any) bool {
	text, _ := item.(string)
	return strings.HasPrefix(text, "-") && redact.IsSecretKey(text)
}

var kubernetesManagers = []string{"kube-controller-manager", "kube-scheduler", "kubelet"}

// authorsFields merges the managers' field sets, which are trees with keys such as f:spec and k:{"name":"app"}.
func authorsFields(live *kube.Object) kube.Fields {
	owned := kube.Fields{}
	for _, entry := range kube.Items(live, "metadata", "managedFields") {
		fields, _ := entry.Object["fieldsV1"].(kube.Fields)
		if !slices.Contains(kubernetesManagers, kube.Text(entry, "manager")) {
			owned = input.Merge(owned, fields)
		}
	}
	return owned
}

// ownedPart returns what a field set names of a value. A set without children names the whole.
func ownedPart(value any, owned kube.Fields) any {
	if len(owned) == 0 {
		return value
	}
	switch value := value.(type) {
	case kube.Fields:
		part := kube.Fields{}
		for key, child := range value {
			if below, isOwned := owned["f:"+key].(kube.Fields); isOwned {
				part[key] = ownedPart(child, below)
			}
		}
		return part
	case []any:
		part := []any{}
		for _, item := range value {
			if below, isOwned := setOfItem(item, owned); isOwned {
				part = append(part, ownedPart(item, below))
			}
		}
		return part
	}
	return value
}

// setOfItem finds a list's item by its value or by its keys.
func setOfItem(item any, owned kube.Fields) (below kube.Fields, isOwned bool) {
	for element, children := range owned {
		var named any
		_, text, _ := strings.Cut(element, ":")
		if utiljson.Unmarshal([]byte(text), &named) == nil && len(drift.Unmet("", named, item)) == 0 {
			below, _ = children.(kube.Fields)
			return below, true
		}
	}
	return nil, false
}

// dropDefaults is needed because the server fills these in before it notes who owns them. parent is the key above
// the fields, or for the object itself its kind.
func dropDefaults(parent string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropDefaults(parent, item)
		}
	case kube.Fields:
		before := maps.Clone(value)
		for key, child := range before {
			dropDefaults(key, child)
			if isDefault(parent, key, before) {
				delete(value, key)
			}
		}
	}
}

// serverDefaults has, as JSON, the defaults of Kubernetes' own kinds, by the key above them.
var serverDefaults = map[string]map[string]string{
	"Secret":       {"type": `"Opaque"`, "immutable": "false"},
	"ConfigMap":    {"immutable": "false"},
	"StorageClass": {"reclaimPolicy": `"Delete"`, "volumeBindingMode": `"Immediate"`},
	"spec": {
		"dnsPolicy": `"ClusterFirst"`, "restartPolicy": `"Always"`, "schedulerName": `"default-scheduler"`, "securityContext": "{}",
		"terminationGracePeriodSeconds": "30", "enableServiceLinks": "true", "shareProcessNamespace": "false",
		"progressDeadlineSeconds": "600", "revisionHistoryLimit": "10", "podManagementPolicy": `"OrderedReady"`,
		"strategy":                             `{"rollingUpdate":{"maxSurge":"25%","maxUnavailable":"25%"},"type":"RollingUpdate"}`,
		"persistentVolumeClaimRetentionPolicy": `{"whenDeleted":"Retain","whenScaled":"Retain"}`,
		"sessionAffinity":                      `"None"`, "internalTrafficPolicy": `"Cluster"`, "externalTrafficPolicy": `"Cluster"`, "type": `"ClusterIP"`,
		"allocateLoadBalancerNodePorts": "true", "volumeMode": `"Filesystem"`, "finalizers": `["kubernetes"]`,
		"completionMode": `"NonIndexed"`, "backoffLimit": "6", "suspend": "false", "manualSelector": "false", "concurrencyPolicy": `"Allow"`,
		"podReplacementPolicy": `"TerminatingOrFailed"`, "successfulJobsHistoryLimit": "3", "failedJobsHistoryLimit": "1",
	},
	"containers":           containerDefaults,
	"initContainers":       containerDefaults,
	"livenessProbe":        probeDefaults,
	"readinessProbe":       probeDefaults,
	"startupProbe":         probeDefaults,
	"ports":                {"protocol": `"TCP"`},
	"httpGet":              {"scheme": `"HTTP"`},
	"fieldRef":             {"apiVersion": `"v1"`},
	"configMap":            {"defaultMode": "420"},
	"secret":               {"defaultMode": "420"},
	"volumeMounts":         {"mountPropagation": `"None"`},
	"volumeClaimTemplates": {"status": `{"phase":"Pending"}`},
}

var (
	containerDefaults = map[string]string{"terminationMessagePath": `"/dev/termination-log"`, "terminationMessagePolicy": `"File"`, "resources": "{}"}
	probeDefaults     = map[string]string{"timeoutSeconds": "1", "periodSeconds": "10", "successThreshold": "1", "failureThreshold": "3"}
)

func isDefault(parent, key string, fields kube.Fields) bool {
	switch parent + "." + key {
	case "containers.imagePullPolicy", "initContainers.imagePullPolicy":
		image, _ := fields["image"].(string)
		return fields[key] == defaultPullPolicy(image)
	case "labels." + corev1.LabelMetadataName, "annotations." + appsv1.DeprecatedTemplateGeneration:
		return true
	case "Namespace.spec":
		spec, _ := fields[key].(kube.Fields)
		return len(spec) == 0
	case "spec.serviceAccount":
		return fields[key] == fields["serviceAccountName"]
	case "ports.targetPort":
		return reflect.DeepEqual(fields[key], fields["port"])
	}
	text, _ := json.Marshal(fields[key]) // It came from JSON.
	return serverDefaults[parent][key] == string(text)
}

func defaultPullPolicy(image string) string {
	name := image[strings.LastIndex(image, "/")+1:]
	if strings.HasSuffix(name, ":latest") || !strings.Contains(name, ":") {
		return "Always"
	}
	return "IfNotPresent"
}
