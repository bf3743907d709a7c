package migrate

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
)

// typed is the form of a resource of hashicorp/kubernetes that stands for one whole object.
type typed struct {
	kind kube.Ref
	of   reflect.Type
}

// refusedKinds are those whose resources do more than write an object, or do not follow the API's structure.
var refusedKinds = map[string]string{
	"CertificateSigningRequest":        "it also approves the request and waits for the certificate",
	"ValidatingAdmissionPolicy":        "its attributes do not follow the API; write its body by hand",
	"ValidatingAdmissionPolicyBinding": "its attributes do not follow the API; write its body by hand",
}

var clusterScopedKinds = []string{
	"APIService", "ClusterRole", "ClusterRoleBinding", "CSIDriver", "IngressClass", "MutatingWebhookConfiguration", "Namespace",
	"PersistentVolume", "PriorityClass", "RuntimeClass", "StorageClass", "ValidatingWebhookConfiguration",
}

// recreatedKinds are those that the peer replaces for most edits.
var recreatedKinds = []string{"Job", "Pod", "RoleBinding", "ClusterRoleBinding", "StorageClass", "PriorityClass"}

func typedForm(block located) (form, *Left) {
	spec := plainBlockAt(block.Body, "spec", 0)
	t, reason := typedFormOf(block.Labels[0], spec != nil && spec.Attributes["target_cpu_utilization_percentage"] != nil)
	if reason != "" {
		return nil, leave(block.DefRange(), aboutResources, "%s", reason)
	}
	return t, nil
}

// typedFormOf returns a reason if the type is not converted. Only the first version of an autoscaler has a CPU target.
func typedFormOf(peerType string, hasCPUTarget bool) (t typed, reason string) {
	t.kind, _ = manifests.KindOf(peerType)
	if t.kind.Kind == "HorizontalPodAutoscaler" && hasCPUTarget {
		t.kind.APIVersion = "autoscaling/v1"
	}
	t.of = cmp.Or(scheme.Scheme.AllKnownTypes()[t.kind.GroupVersionKind()], reflect.TypeFor[apiService]())
	return t, refusedKinds[t.kind.Kind]
}

func (typed) newType() string { return "capt_object" }

func (t typed) isNamespaced() bool { return !slices.Contains(clusterScopedKinds, t.kind.Kind) }

// secretArguments are those of a Secret that keep out of its body.
var secretArguments = map[string]string{
	"data": "secret_data", "binary_data": "secret_data_base64",
	"data_wo": "secret_data_wo", "binary_data_wo": "secret_data_base64_wo",
	"data_wo_revision": "secret_data_wo_revision", "binary_data_wo_revision": "secret_data_wo_revision",
}

func (t typed) secretArgument(name string) string {
	if t.kind.Kind != "Secret" {
		return ""
	}
	return secretArguments[name]
}

func (t typed) arguments(w *writer, r *resource) string {
	w.kind = t.kind.Kind
	var name, content paragraph
	name.set("api_version", quote(t.kind.APIVersion))
	name.set("kind", quote(t.kind.Kind))
	items := w.ownItems(r)
	t.writeMetadata(w, r, blocksNamed(items, "metadata"), &name)

	var bodyItems []item
	for _, one := range items {
		switch argument := t.secretArgument(one.name); {
		case one.name == "metadata", isAboutWaiting(one.name):
		case argument != "" && (one.attribute == nil || strings.Contains(content.text, argument+" = ")):
			w.refuse(one.at, "%s cannot be converted in this form", one.name)
		case argument != "":
			content.add(one, argument+" = "+w.expression(one.attribute.Expr))
		default:
			bodyItems = append(bodyItems, one)
		}
	}
	if body := w.fieldsOf(bodyItems, t.of); body.text != "" {
		content.set("body", body.object())
	}

	handling := t.waits(w, r)
	if slices.Contains(recreatedKinds, t.kind.Kind) {
		handling.set("recreate_immutable", "true")
	}
	if strings.HasPrefix(r.oldType, "kubernetes_default_service_account") {
		handling.set("take_ownership", "true")
	}
	return joinParagraphs(name.String(), content.String(), handling.String())
}

var metadataArguments = []string{"name", "namespace", "labels", "annotations"}

func (t typed) writeMetadata(w *writer, r *resource, blocks []item, name *paragraph) {
	if len(blocks) != 1 || blocks[0].isDynamic() {
		w.refuse(r.DefRange(), "its metadata is not one plain block")
		return
	}
	metadata := blocks[0].block.Body
	if metadata.Attributes["name"] == nil {
		if !strings.HasPrefix(r.oldType, "kubernetes_default_service_account") {
			w.refuse(blocks[0].at, "capt_object needs a name, and has no generate_name")
		}
		name.set("name", `"default"`)
	}
	for _, one := range w.itemsOf(metadata) {
		switch {
		case !slices.Contains(metadataArguments, one.name):
			w.refuse(one.at, "capt_object has no %s", one.name)
		case one.attribute == nil:
			name.add(one, one.name+" = "+w.single([]item{one}, w.plainObject))
		default:
			name.add(one, one.name+" = "+w.expression(one.attribute.Expr))
		}
	}
	if t.isNamespaced() && metadata.Attributes["namespace"] == nil {
		name.set("namespace", `"default"`)
	}
}
