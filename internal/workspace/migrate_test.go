package workspace

import (
	"os"
	"strings"
	"testing"
)

func migrate(t *testing.T, text string) (migrated, notes string) {
	t.Helper()
	migrated, lines, err := Migrate(text)
	if err != nil {
		t.Fatal(err)
	}
	return migrated, strings.Join(lines, "\n")
}

func check(t *testing.T, text string, present bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) != present {
			t.Errorf("presence of %q is %t in:\n%s", part, !present, text)
		}
	}
}

func TestMigrate(t *testing.T) {
	old, err := os.ReadFile("testdata/old.yaml")
	if err != nil {
		t.Fatal(err)
	}
	migrated, notes := migrate(t, string(old))
	check(t, migrated, true,
		"# Not ours to touch.\napiVersion: v1\nkind:   ConfigMap\n", "# Kept with its comment.", "      output \"group\" {\n        value = \"tf.crossplane.io/v1alpha1\"\n",
		"crossplane.io/external-name: network", "providerConfigRef:\n    name: legacy", "deletionPolicy: Orphan", "managementPolicies:\n    - Observe",
		"apiGroups: [tf.crossplane.io, tf.upbound.io]")
	check(t, migrated, false, "apiVersion: tf.crossplane.io", "providerRef", "publishConnection", "uid", "finalizer", "status", "external-create")
	check(t, notes, true, "ProviderConfig legacy: it has no remote backend", "Secret default/network", "publishConnectionDetailsTo")

	if again, _ := migrate(t, migrated); again != migrated {
		t.Errorf("a second migration gave:\n%s", again)
	}
	if windows, _ := migrate(t, "\ufeff"+strings.ReplaceAll(string(old), "\n", "\r\n")); windows != migrated {
		t.Errorf("CRLF and a BOM gave:\n%s", windows)
	}
}

func TestMigrateFollowsAliasesAndNotesTheRest(t *testing.T) {
	migrated, notes := migrate(t, `kind: List
items:
  - &first {apiVersion: tf.crossplane.io/v1alpha1, kind: Workspace, metadata: {name: one, annotations: {crossplane.io/external-name: kept}}}
  - {<<: *first, metadata: {name: "123"}}
---
{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: maker}, base: {apiVersion: tf.crossplane.io/v1alpha1}}
`)
	check(t, migrated, true, "external-name: kept", `external-name: "123"`, "base: {apiVersion: tf.crossplane.io/v1alpha1}")
	check(t, notes, true, "Composition maker: it mentions tf.crossplane.io", "its ProviderConfig default is not in this input")
}
