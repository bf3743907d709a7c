package migrate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const namespace = `
resource "kubernetes_namespace" "app" {
  metadata {
    name = "app" # the team's
  }
}
`

const namespaces = `
resource "kubernetes_namespace" "all" {
  for_each = var.names
  metadata {
    name = each.key
  }
}
`

func moduleWith(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	if err := testenv.WriteFiles(folder, files); err != nil {
		t.Fatal(err)
	}
	return folder
}

// converted returns the summary and the new main.tf. It fails if a second run would change anything.
func converted(t *testing.T, folder string) string {
	t.Helper()
	first, err := Convert(folder)
	if err == nil {
		err = first.Write()
	}
	if err != nil {
		t.Fatal(err)
	}
	second, err := Convert(folder)
	if err != nil {
		t.Fatal(err)
	}
	if second.Diff() != "" {
		t.Errorf("a second run changes:\n%s", second.Diff())
	}
	text, err := os.ReadFile(filepath.Join(folder, "main.tf"))
	if err != nil {
		t.Fatal(err)
	}
	return first.Summary() + string(text)
}

func wantTexts(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), text) {
			t.Errorf("%q is missing in:\n%s", text, got)
		}
	}
}

func TestConvert(t *testing.T) {
	for name, c := range map[string]struct {
		source string
		want   []string
	}{
		"a comment stays, and the state moves": {namespace, []string{
			`name = "app" # the team's`, "moved { from = kubernetes_namespace.app to = capt_object.app }", `source = "capt-project/capt"`,
		}},
		"labels that collide": {namespace + strings.Replace(namespace, "_namespace", "_config_map_v1", 1), []string{
			`"capt_object" "app_namespace"`, `"capt_object" "app_config_map"`,
		}},
		"references in strings": {namespace + `output "o" { value = "${kubernetes_namespace.app.metadata.0.name}/${kubernetes_namespace.app.id}" }`, []string{
			`"${capt_object.app.name}/${capt_object.app.name}"`,
		}},
		"a for over instances": {namespaces + `output "o" { value = { for k, v in kubernetes_namespace.all : k => v.metadata[0].uid } }`, []string{
			"for k, v in capt_object.all : k => v.uid",
		}},
		"values of instances": {namespaces + "locals {\na = values(kubernetes_namespace.all)[*].id\nb = [for v in values(kubernetes_namespace.all) : v.id]\n}", []string{
			"a = values(capt_object.all)[*].name", "b = [for v in values(capt_object.all) : v.name]",
		}},
		"for_each over instances": {namespaces + "resource \"other\" \"o\" {\nfor_each = kubernetes_namespace.all\nname = each.value.metadata[0].name\n}", []string{
			"for_each = capt_object.all name = each.value.name",
		}},
		"a live value": {namespace + `output "o" { value = kubernetes_namespace.app.metadata[0].resource_version }`, []string{
			"capt_object.app.exported.resourceVersion", `resourceVersion = ".metadata.resourceVersion"`,
		}},
		"an instance as a whole": {namespaces + `output "o" { value = [for v in kubernetes_namespace.all : v] }`, []string{
			"main.tf:8: kubernetes_namespace.all: it is used here as a whole", `resource "kubernetes_namespace" "all"`,
		}},
		"a generated name": {strings.Replace(namespace, "name =", "generate_name =", 1), []string{
			"Converted: 0", "main.tf:3: kubernetes_namespace.app: capt_object needs a name", "#arguments",
		}},
		"ignore_changes": {strings.Replace(namespace, "metadata {", "lifecycle { ignore_changes = [metadata[0].labels[\"a/b\"]] }\nmetadata {", 1), []string{
			`ignore_changes = [labels["a/b"]]`, `paths = ["/metadata/labels/a~1b"]`,
		}},
		"blocks of helm 2": {"resource \"helm_release\" \"app\" {\nchart = \"./c\"\nset {\nname = \"a\"\nvalue = 1\n}\n}", []string{
			`set = [ { name = "a" value = 1 }, ]`,
		}},
		"a name from helm repo add": {`resource "helm_release" "app" { chart = "bitnami/nginx" }`, []string{"Converted: 0", "helm repo add"}},
		"an alias": {"provider \"kubernetes\" {\nalias = \"west\"\nconfig_path = \"k\"\n}" + strings.Replace(namespace, "metadata {", "provider = kubernetes.west\nmetadata {", 1), []string{
			`provider "capt" { alias = "west" cluster = { config_path = "k" } }`, "provider = capt.west",
		}},
		"aws eks get-token": {namespace + `provider "kubernetes" {
			host = var.host
			exec {
				command = "aws"
				args    = ["eks", "get-token", "--cluster-name", var.name]
			}
		}`, []string{"host = var.host eks = { name = var.name }"}},
		"aws_eks_cluster_auth": {namespace + `data "aws_eks_cluster_auth" "this" { name = var.name }
		provider "kubernetes" {
			host  = var.host
			token = data.aws_eks_cluster_auth.this.token
		}`, []string{"host = var.host eks = { name = var.name }"}},
		"a provider that a data source still needs": {namespace + `data "kubernetes_nodes" "all" {}
		provider "kubernetes" { config_path = "k" }`, []string{`provider "kubernetes" {`, `provider "capt" {`, "data sources are not converted"}},
	} {
		t.Run(name, func(t *testing.T) {
			wantTexts(t, converted(t, moduleWith(t, map[string]string{"main.tf": c.source + "\n"})), c.want...)
		})
	}
}

func TestFilesKeepTheirLineEndsAndMark(t *testing.T) {
	clean := converted(t, moduleWith(t, map[string]string{"main.tf": namespace}))
	saved := converted(t, moduleWith(t, map[string]string{"main.tf": "\ufeff" + strings.ReplaceAll(namespace, "\n", "\r\n")}))
	_, source, _ := strings.Cut(saved, "\ufeff")
	if source == "" || strings.Count(source, "\n") != strings.Count(source, "\r\n") || !strings.HasSuffix(clean, strings.ReplaceAll(source, "\r", "")) {
		t.Fatalf("got %q, want the same as %q", saved, clean)
	}
}

func TestWhatIsNotReadKeepsWhatItNames(t *testing.T) {
	folder := moduleWith(t, map[string]string{"main.tf": namespace, "more.tf.json": `{"output": {"o": {"value": "${kubernetes_namespace.app.id}"}}}`})
	wantTexts(t, converted(t, folder), "Converted: 0", "more.tf.json:1: this file: JSON is not rewritten")

	folder = moduleWith(t, map[string]string{"main.tf": namespace, "other/own.tf": ""})
	if err := os.Symlink("../main.tf", filepath.Join(folder, "other/main.tf")); err != nil {
		t.Fatal(err)
	}
	wantTexts(t, converted(t, folder), "Converted: 0", "share by a link")
}

func TestBrokenSourceIsAnError(t *testing.T) {
	_, err := Convert(moduleWith(t, map[string]string{"main.tf": namespace, "broken.tf": "resource {"}))
	if err == nil || !strings.Contains(err.Error(), "broken.tf:1") {
		t.Fatal(err)
	}
}
