package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

const (
	oldGroup = "tf.crossplane.io"
	newGroup = "tf.upbound.io"
	newAPI   = newGroup + "/v1beta1"

	externalName = "crossplane.io/external-name"
	// maxWorkspaceName is a label's length: the kubernetes backend puts the name in one.
	maxWorkspaceName = 63
)

// documentStart matches the marker before a document. YAML allows it nowhere else at the start of a line.
var documentStart = regexp.MustCompile(`(?m)^---([ \t]+#.*)?[ \t]*\n`)

type migration struct {
	notes []string
	// configs tells, for each ProviderConfig seen, that it is in the input.
	configs map[string]bool
	// used maps the ProviderConfigs that migrated Workspaces name to one of those Workspaces.
	used map[string]string
}

// Migrate rewrites Workspaces, ProviderConfigs and RBAC rules for tf.upbound.io, and lists what needs a person.
// Documents that need no change keep their text.
func Migrate(text string) (migrated string, notes []string, err error) {
	text = input.Clean(text)
	if _, err := input.Documents(text); err != nil {
		return "", nil, input.Invalid("yaml", "%w", err)
	}
	m := &migration{notes: []string{}, configs: map[string]bool{}, used: map[string]string{}}
	markers := append(documentStart.FindAllString(text, -1), "")
	var out strings.Builder
	for i, part := range documentStart.Split(text, -1) {
		rewritten, err := m.rewrite(part)
		if err != nil {
			return "", nil, input.Invalid("yaml", "document %d: %w", i+1, err)
		}
		out.WriteString(rewritten + markers[i])
	}
	for _, config := range slices.Sorted(maps.Keys(m.used)) {
		if !m.configs[config] {
			m.note("Workspace "+m.used[config], "its ProviderConfig %s is not in this input; migrate it too, with the same backend", config)
		}
	}
	return out.String(), m.notes, nil
}

func (m *migration) note(subject, format string, args ...any) {
	m.notes = append(m.notes, subject+": "+fmt.Sprintf(format, args...))
}

func (m *migration) rewrite(text string) (string, error) {
	documents, err := input.Documents(text)
	if err != nil {
		return "", err
	}
	changed := false
	for i, document := range documents {
		if !input.IsEmpty(document) {
			documents[i] = expanded(document)
			changed = m.object(node{documents[i].Content[0]}) || changed
		}
	}
	if !changed {
		return text, nil
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, document := range documents {
		if err := encoder.Encode(document); err != nil {
			return "", err
		}
	}
	err = encoder.Close()
	return out.String(), err
}

// object migrates one object and tells whether that changed it.
func (m *migration) object(object node) (changed bool) {
	kind := object.text("kind")
	name := object.text("metadata", "name")
	group, _, _ := strings.Cut(object.text("apiVersion"), "/")
	subject := kind + " " + name
	if kind == "ProviderConfig" && (group == oldGroup || group == newGroup) {
		m.configs[name] = true
	}
	switch {
	case strings.HasSuffix(kind, "List"):
		for _, item := range object.at("items").items() {
			changed = m.object(item) || changed
		}
		return changed
	case group == "rbac.authorization.k8s.io" && (kind == "Role" || kind == "ClusterRole"):
		return m.role(subject, object)
	case group == oldGroup && kind == "Workspace":
		m.workspace(subject, object)
	case group == oldGroup && kind == "ProviderConfig":
		m.providerConfig(subject, object)
	default:
		if group != newGroup && mentions(object.Node, oldGroup) {
			m.note(subject, "it mentions %s and was left as it is; change it by hand, or it may recreate the old objects", oldGroup)
		}
		return false
	}
	object.set("apiVersion", scalar(newAPI))
	forgetServerFields(object)
	return true
}

func mentions(tree *yaml.Node, text string) bool {
	return strings.Contains(tree.Value, text) || slices.ContainsFunc(tree.Content, func(child *yaml.Node) bool { return mentions(child, text) })
}

func forgetServerFields(object node) {
	object.remove("status")
	metadata := object.at("metadata")
	metadata.remove("uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
		"selfLink", "managedFields", "finalizers", "ownerReferences")
	metadata.at("annotations").remove("kubectl.kubernetes.io/last-applied-configuration",
		"crossplane.io/external-create-pending", "crossplane.io/external-create-succeeded", "crossplane.io/external-create-failed")
}

func (m *migration) workspace(subject string, object node) {
	metadata := object.branch("metadata")
	spec := object.branch("spec")
	// The external name is the Terraform workspace, and so finds the state.
	terraformName := cmp.Or(metadata.text("annotations", externalName), metadata.text("name"))
	if terraformName == "" {
		m.note(subject, "it has no name; set the annotation %s to the name of the live object", externalName)
	} else {
		metadata.branch("annotations").set(externalName, scalar(terraformName))
	}
	if len(terraformName) > maxWorkspaceName {
		m.note(subject, "its Terraform workspace's name is longer than %d characters, which the kubernetes backend refuses", maxWorkspaceName)
	}
	if len(metadata.at("ownerReferences").items()) > 0 {
		m.note(subject, "it has an owner, such as a Composition; stop that from recreating the old Workspace")
	}
	if legacy := spec.text("providerRef", "name"); legacy != "" && cmp.Or(spec.text("providerConfigRef", "name"), "default") == "default" {
		spec.branch("providerConfigRef").set("name", scalar(legacy))
	}
	m.used[cmp.Or(spec.text("providerConfigRef", "name"), "default")] = metadata.text("name")
	if spec.at("publishConnectionDetailsTo").exists() {
		m.note(subject, "publishConnectionDetailsTo no longer exists and was removed; use writeConnectionSecretToRef")
	}
	spec.remove("providerRef", "publishConnectionDetailsTo")
	if secret := spec.at("writeConnectionSecretToRef"); secret.exists() {
		m.note(subject, "remove the owner reference from Secret %s/%s before deleting the old Workspace, or the Secret goes with it",
			secret.text("namespace"), secret.text("name"))
	}
	m.note(subject, "it only observes and orphans; set deletionPolicy: Orphan on the old one before deleting that, and once the new one is Ready "+
		"restore managementPolicies: [\"*\"] and deletionPolicy: %s. Outputs in its status are now typed, not strings", cmp.Or(spec.text("deletionPolicy"), "Delete"))
	spec.set("deletionPolicy", scalar("Orphan"))
	spec.set("managementPolicies", &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{scalar("Observe")}})
}

var (
	hclComment    = regexp.MustCompile(`(?m)^\s*(#|//).*$|/\*(?s:.*?)\*/`)
	remoteBackend = regexp.MustCompile(`\bbackend\s+"?([\w-]+)"?\s*\{|\bcloud\s*\{`)
)

func (m *migration) providerConfig(subject string, object node) {
	backend := remoteBackend.FindStringSubmatch(hclComment.ReplaceAllString(object.text("spec", "configuration"), ""))
	switch {
	case backend == nil || backend[1] == "local":
		m.note(subject, "it has no remote backend, so unless the modules have one, state exists only in the old pod; move it to a backend first")
	case backend[1] == "kubernetes":
		m.note(subject, "give the new provider's service account the Secrets and Leases of the namespace that holds the state")
	}
}

// role grants in both groups what it granted in the old, since both providers run during the move.
func (m *migration) role(subject string, object node) (changed bool) {
	for _, rule := range object.at("rules").items() {
		groups := rule.at("apiGroups")
		has := func(group string) bool {
			return slices.ContainsFunc(groups.items(), func(item node) bool { return item.Value == group })
		}
		if has(oldGroup) && !has(newGroup) {
			added := scalar(newGroup)
			added.Style = groups.Content[0].Style
			groups.Content = append(groups.Content, added)
			changed = true
		}
	}
	if changed {
		object.at("metadata").remove("uid", "resourceVersion", "creationTimestamp", "managedFields")
		m.note(subject, "it now covers both groups; remove %s from it last", oldGroup)
	}
	return changed
}
