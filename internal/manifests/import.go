package manifests

import (
	"fmt"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// ParseImportID reads the import ids of kubernetes_manifest and kubectl_manifest, of which several are joined by ";".
func ParseImportID(id string) (refs []kube.Ref, err error) {
	for part := range strings.SplitSeq(id, ";") {
		ref := parseRef(strings.TrimSpace(part))
		if ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" {
			return nil, fmt.Errorf("%q is not an import id; write it as apiVersion=v1,kind=ConfigMap,namespace=shop,name=app or as v1//ConfigMap//app//shop", part)
		}
		refs = append(refs, ref)
	}
	return kube.Union(refs), nil
}

// ImportID is the inverse of ParseImportID for one object.
func ImportID(ref kube.Ref) string {
	namespace := ""
	if ref.Namespace != "" {
		namespace = "namespace=" + ref.Namespace + ","
	}
	id := fmt.Sprintf("apiVersion=%s,kind=%s,%sname=%s", ref.APIVersion, ref.Kind, namespace, ref.Name)
	if strings.Contains(ref.Name, ",") {
		return strings.Join([]string{ref.APIVersion, ref.Kind, ref.Name, ref.Namespace}, "//")
	}
	return id
}

// RefOfID reads what ImportID wrote, and gives false for any other text.
func RefOfID(id string) (kube.Ref, bool) {
	ref := parseRef(id)
	return ref, ref.Name != ""
}

func parseRef(text string) (ref kube.Ref) {
	if parts := append(strings.Split(text, "//"), ""); len(parts) == 4 || len(parts) == 5 {
		return kube.Ref{APIVersion: parts[0], Kind: parts[1], Name: parts[2], Namespace: parts[3]}
	}
	fields := map[string]*string{"apiVersion": &ref.APIVersion, "kind": &ref.Kind, "namespace": &ref.Namespace, "name": &ref.Name}
	for pair := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if fields[name] == nil {
			return kube.Ref{}
		}
		*fields[name] = value
	}
	return ref
}
