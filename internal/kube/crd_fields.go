package kube

import (
	"maps"
	"slices"
	"strings"
)

// SchemaFields has the paths of the fields in one version of a CRD, such as ".spec.rules[].name". A path that ends in
// ".*" stands for fields of any name.
type SchemaFields map[string]bool

// anyContent ends the path of a field whose content the server stores without a schema.
const anyContent = ".**"

// FieldsByVersion returns the fields of each version that a CRD serves.
func FieldsByVersion(crd *Object) map[string]SchemaFields {
	versions := map[string]SchemaFields{}
	for _, version := range Items(crd, "spec", "versions") {
		if version.Object["served"] != true {
			continue
		}
		schema, _ := version.Object["schema"].(Fields)
		root, _ := schema["openAPIV3Schema"].(Fields)
		fields := SchemaFields{}
		fields.addBelow("", root)
		versions[Text(version, "name")] = fields
	}
	return versions
}

func (f SchemaFields) addBelow(path string, schema Fields) {
	if schema["x-kubernetes-preserve-unknown-fields"] == true {
		f[path+anyContent] = true
	}
	if items, isList := schema["items"].(Fields); isList {
		f.addBelow(path+"[]", items)
	}
	if values, isMap := schema["additionalProperties"].(Fields); isMap {
		f[path+".*"] = true
		f.addBelow(path+".*", values)
	}
	properties, _ := schema["properties"].(Fields)
	for name, property := range properties {
		f[path+"."+name] = true
		child, _ := property.(Fields)
		f.addBelow(path+"."+name, child)
	}
}

// NotIn returns, sorted, the fields that the server would prune under another schema.
func (f SchemaFields) NotIn(other SchemaFields) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), other.stores)
}

func (f SchemaFields) stores(path string) bool {
	// The nearest field that the schema has decides about all below it.
	for known := path; ; known = known[:strings.LastIndexAny(known, ".[")] {
		if f[known+anyContent] {
			return true
		}
		if f[known] || known == "" {
			return known == path
		}
	}
}
