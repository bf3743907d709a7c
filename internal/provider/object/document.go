package object

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

func (n nameModel) ref() kube.Ref {
	return kube.Ref{APIVersion: n.APIVersion.ValueString(), Kind: n.Kind.ValueString(), Namespace: n.Namespace.ValueString(), Name: n.Name.ValueString()}
}

func nameOf(ref kube.Ref) nameModel {
	return nameModel{
		APIVersion: types.StringValue(ref.APIVersion), Kind: types.StringValue(ref.Kind),
		Name: types.StringValue(ref.Name), Namespace: shared.NullIfEmpty(ref.Namespace),
	}
}

// texts returns a map of strings without its null entries.
func texts(attribute types.Map) map[string]string {
	all := map[string]string{}
	for key, value := range attribute.Elements() {
		if !value.IsNull() {
			all[key] = value.(types.String).ValueString()
		}
	}
	return all
}

func sortedKeys(entries map[string]string) []string { return slices.Sorted(maps.Keys(entries)) }

func (m *model) body(d shared.Decoder) kube.Fields {
	return shared.PlainObject(d, "body", m.Body, "use capt_manifests for YAML text")
}

// document returns the wanted object. Its write-only keys are empty.
func (m *model) document(d shared.Decoder, writeOnlyKeys []string) *kube.Object {
	data := kube.Fields{}
	for key, text := range texts(m.SecretData) {
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	for key, encoded := range texts(m.SecretBase64) {
		data[key] = withoutSpace(encoded)
	}
	for _, key := range writeOnlyKeys {
		data[key] = ""
	}
	fields := m.body(d)
	if len(data) > 0 {
		fields = input.Merge(fields, kube.Fields{"data": data})
	}
	object := kube.NewObject(m.ref(), fields)
	if labels := texts(m.Labels); len(labels) > 0 {
		object.SetLabels(labels)
	}
	if annotations := texts(m.Annotations); len(annotations) > 0 {
		object.SetAnnotations(annotations)
	}
	return object
}

// withoutSpace undoes the wrapping of the base64 command.
func withoutSpace(encoded string) string { return strings.Join(strings.Fields(encoded), "") }

func (resourceType) Validate(d shared.Decoder, m *model) {
	body := m.body(d)
	shared.Report(d.Diags, "", cmp.Or(m.checkAPIVersion(), m.checkName(), checkBody(body), m.checkAnnotations(), m.checkSecretData(body), m.checkExports()))
}

func (m *model) checkAPIVersion() error {
	parts := strings.Split(m.APIVersion.ValueString(), "/")
	if m.APIVersion.IsUnknown() || len(parts) <= 2 && !slices.Contains(parts, "") {
		return nil
	}
	return input.Invalid("api_version", "%s is no API version; write it as v1 or apps/v1", m.APIVersion)
}

// checkName refuses a name that Kubernetes would. It is not a schema validator, since those send each instance of a
// count through the framework, which is slow.
func (m *model) checkName() error {
	if m.Name.Equal(types.StringValue("")) {
		return input.Invalid("name", "this is empty; give the object a name")
	}
	if m.Name.IsUnknown() || m.Kind.IsUnknown() || m.APIVersion.IsUnknown() {
		return nil
	}
	if fault := kube.NameFault(m.ref()); fault != "" {
		return input.Invalid("name", "Kubernetes would refuse this name for a %s: %s", m.Kind.ValueString(), fault)
	}
	return nil
}

func checkBody(body kube.Fields) error {
	for field, instead := range map[string]string{"apiVersion": "api_version", "kind": "kind"} {
		if _, has := body[field]; has {
			return input.Invalid("body", "this has %s; take it out, and use the resource's %s", field, instead)
		}
	}
	metadata, isMap := body["metadata"].(kube.Fields)
	if !isMap && body["metadata"] != nil {
		return input.Invalid("body", "its metadata is not an object; write it as { finalizers = […] }")
	}
	for _, field := range slices.Sorted(maps.Keys(metadata)) {
		if field != "finalizers" && field != "ownerReferences" {
			return input.Invalid("body", "this has metadata.%s, and takes only finalizers and ownerReferences there; use the resource's name, namespace, labels and annotations", field)
		}
	}
	return nil
}

// writeOnlyData returns the decoded entries of both write-only attributes.
func (m *model) writeOnlyData() map[string]string {
	data := texts(m.SecretDataWO)
	for key, encoded := range texts(m.SecretBase64WO) {
		decoded, _ := base64.StdEncoding.DecodeString(withoutSpace(encoded)) // Validate has checked it.
		data[key] = string(decoded)
	}
	return data
}

func (m *model) checkAnnotations() error {
	for _, key := range sortedKeys(texts(m.Annotations)) {
		if strings.HasPrefix(key, ownership.Prefix) {
			return input.Invalid("annotations", "%s is this provider's own mark; remove it", key)
		}
	}
	return nil
}

func (m *model) checkSecretData(body kube.Fields) error {
	isSecret := kube.IsSecret(kube.NewObject(m.ref(), nil)) || m.APIVersion.IsUnknown() || m.Kind.IsUnknown()
	givenBy := map[string]string{}
	for key := range kube.DataOf(kube.NewObject(m.ref(), body)) {
		givenBy[key] = "body"
	}
	for _, source := range []struct {
		attribute string
		entries   types.Map
	}{{"secret_data", m.SecretData}, {"secret_data_base64", m.SecretBase64}, {"secret_data_wo", m.SecretDataWO}, {"secret_data_base64_wo", m.SecretBase64WO}} {
		for _, key := range sortedKeys(texts(source.entries)) {
			if !isSecret {
				return input.Invalid(source.attribute, "only a Secret has this; put the data of a %s in body", m.Kind.ValueString())
			}
			if givenBy[key] != "" {
				return input.Invalid(source.attribute, "key %q is in %s too; keep one", key, givenBy[key])
			}
			givenBy[key] = source.attribute
		}
	}
	return cmp.Or(checkBase64("secret_data_base64", m.SecretBase64), checkBase64("secret_data_base64_wo", m.SecretBase64WO))
}

func checkBase64(attribute string, entries types.Map) error {
	for key, encoded := range texts(entries) {
		if _, err := base64.StdEncoding.DecodeString(withoutSpace(encoded)); err != nil {
			return input.Invalid(fmt.Sprintf("%s[%q]", attribute, key), "this is not base64; encode it, or put it in secret_data")
		}
	}
	return nil
}
