package migrate

import (
	"reflect"
	"slices"
	"strings"

	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// field is one of a struct of k8s.io/api.
type field struct {
	// name is the API's. It is "" for a block whose content the API has in its parent.
	name string
	// of is the field's type without pointers.
	of reflect.Type
}

func (f field) isList() bool {
	return f.of.Kind() == reflect.Slice && f.of.Elem().Kind() != reflect.Uint8
}

// element returns the type of a list's items, or else the field's own.
func (f field) element() reflect.Type {
	if f.isList() {
		return withoutPointer(f.of.Elem())
	}
	return f.of
}

// isBlock tells whether hashicorp/kubernetes has the field as a block.
func (f field) isBlock() bool {
	element := f.element()
	return element.Kind() == reflect.Struct && element != reflect.TypeFor[intstr.IntOrString]() && element != reflect.TypeFor[apiresource.Quantity]()
}

func (f field) isNumber() bool { return f.of.Kind() == reflect.Int32 || f.of.Kind() == reflect.Int64 }

func withoutPointer(of reflect.Type) reflect.Type {
	if of.Kind() == reflect.Pointer {
		return of.Elem()
	}
	return of
}

// renamed has the names of hashicorp/kubernetes that are neither the API's nor their singular, by the API's type.
var renamed = map[string]string{
	"StorageClass.storage_provisioner":              "provisioner",
	"DaemonSetSpec.strategy":                        "updateStrategy",
	"IngressSpec.backend":                           "defaultBackend",
	"AzureDiskVolumeSource.data_disk_uri":           "diskURI",
	"PersistentVolumeSpec.persistent_volume_source": "",
}

// fieldOf finds the field of a struct that an attribute or a block of hashicorp/kubernetes stands for.
func fieldOf(parent reflect.Type, peerName string) (field, bool) {
	if name, isRenamed := renamed[parent.Name()+"."+peerName]; isRenamed {
		if name == "" {
			return field{of: parent}, true
		}
		peerName = name
	}
	if parent.Kind() != reflect.Struct {
		return field{}, false
	}
	plain := strings.ReplaceAll(peerName, "_", "")
	for _, spelling := range []string{plain, plain + "s", plain + "es", strings.TrimSuffix(plain, "y") + "ies"} {
		for _, candidate := range reflect.VisibleFields(parent) {
			name, _, _ := strings.Cut(candidate.Tag.Get("json"), ",")
			isPromotedFromMetadata := len(candidate.Index) > 1 && parent.Field(candidate.Index[0]).Name == "ObjectMeta"
			if strings.EqualFold(name, spelling) && !isPromotedFromMetadata {
				return field{name: name, of: withoutPointer(candidate.Type)}, true
			}
		}
	}
	return field{}, false
}

// peerDefault is a value that hashicorp/kubernetes writes by itself, where the server would have none or another.
type peerDefault struct{ attribute, value string }

var notOptional = []peerDefault{{"optional", "false"}}

// peerDefaults are by the API's type.
var peerDefaults = map[string][]peerDefault{
	"PodSpec":        {{"automount_service_account_token", "true"}, {"enable_service_links", "true"}, {"share_process_namespace", "false"}},
	"ServiceAccount": {{"automount_service_account_token", "true"}},
	"SecurityContext": {
		{"allow_privilege_escalation", "true"}, {"privileged", "false"}, {"read_only_root_filesystem", "false"}, {"run_as_non_root", "false"},
	},
	"HorizontalPodAutoscalerSpec": {{"min_replicas", "1"}},
	"SeccompProfile":              {{"type", `"Unconfined"`}},
	"VolumeMount":                 {{"mount_propagation", `"None"`}},
	"Toleration":                  {{"operator", `"Equal"`}},
	"ResourceFieldSelector":       {{"divisor", `"1"`}},
	"TopologySpreadConstraint":    {{"max_skew", "1"}, {"when_unsatisfiable", `"DoNotSchedule"`}},
	"ConfigMapKeySelector":        notOptional,
	"SecretKeySelector":           notOptional,
	"ConfigMapEnvSource":          notOptional,
	"SecretEnvSource":             notOptional,
	"ConfigMapVolumeSource":       notOptional,
	"SecretVolumeSource":          notOptional,
	"ConfigMapProjection":         notOptional,
	"SecretProjection":            notOptional,
	"JobSpec":                     {{"completions", "1"}, {"parallelism", "1"}, {"backoff_limit", "6"}},
	"StatefulSetSpec":             {{"revision_history_limit", "0"}},
	"HTTPIngressPath":             {{"path_type", `"ImplementationSpecific"`}},
	"Subject":                     {{"namespace", `"default"`}},
	"StorageClass":                {{"allow_volume_expansion", "true"}},
}

// defaultsOf returns the peer's defaults for a type of the API, in the kind that is being written.
func (w *writer) defaultsOf(of reflect.Type) []peerDefault {
	defaults := peerDefaults[of.Name()]
	if of.Name() == "PodSpec" && strings.HasSuffix(w.kind, "Job") {
		return append(slices.Clone(defaults), peerDefault{"restart_policy", `"Never"`})
	}
	return defaults
}

// apiService stands in for the type of that kind, which is not in k8s.io/api.
type apiService struct {
	Spec struct {
		Service *struct {
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
			Port      int32  `json:"port"`
		} `json:"service"`
		Group                 string `json:"group"`
		Version               string `json:"version"`
		InsecureSkipTLSVerify bool   `json:"insecureSkipTLSVerify"`
		CABundle              []byte `json:"caBundle"`
		GroupPriorityMinimum  int32  `json:"groupPriorityMinimum"`
		VersionPriority       int32  `json:"versionPriority"`
	} `json:"spec"`
}
