package migrate

import "testing"

func TestConvertHandling(t *testing.T) {
	resource := func(resourceType, body string) string {
		return "resource \"" + resourceType + "\" \"a\" {\n" + body + "\n}\n"
	}
	const (
		manifest = `manifest = { apiVersion = "x.test/v1", kind = "A", metadata = { name = "a" }, spec = { size = var.size } }` + "\n"
		named    = "metadata { name = \"a\" }\n"
	)
	for name, c := range map[string]struct {
		source string
		want   []string
	}{
		"a manifest that is written out": {resource("kubernetes_manifest", manifest+"lifecycle { ignore_changes = [manifest.spec.size] }") +
			`output "o" { value = [kubernetes_manifest.a.object.metadata.name, kubernetes_manifest.a.manifest.spec] }`, []string{
			`kind = "A"`, "spec = { size = var.size }", "[capt_object.a.name, capt_object.a.body.spec]", `"/spec/size"`,
		}},
		"a manifest that is computed": {resource("kubernetes_manifest", "manifest = var.m\ncomputed_fields = [\"spec.size\"]") +
			`output "o" { value = kubernetes_manifest.a.manifest.kind }`, []string{
			"yaml = yamlencode(var.m)", "yamldecode(capt_manifests.a.yaml).kind", `"/spec/size"`,
		}},
		"waits": {resource("kubernetes_manifest", manifest+"wait {\nfields = { \"status.phase\" = \"^Running$\" }\ncondition {\ntype = \"Ready\"\nstatus = \"True\"\n}\n}"), []string{
			`{ path = ".status.phase", value = "Running" }`, `{ condition = "Ready" }`, "timeout = 600",
		}},
		"a wait for a pattern": {resource("kubernetes_manifest", manifest+`wait { fields = { "status.phase" = "A|B" } }`), []string{
			"Converted: 0", "no regular expression",
		}},
		"kubectl": {resource("kubectl_manifest", "yaml_body = \"kind: Service\"\napply_only = var.keep\nwait_for_rollout = false") +
			`output "o" { value = kubectl_manifest.a.name }`, []string{
			`yaml = "kind: Service"`, `deletion_policy = coalesce(var.keep, false) ? "abandon" : null`, "wait = false", "capt_manifests.a.objects[0].name",
		}},
		"a text that may be a Secret": {resource("kubectl_manifest", "yaml_body = var.text"), []string{"yaml = sensitive(var.text)"}},
		"a load balancer": {resource("kubernetes_service", named+"spec { type = var.type }\ntimeouts { create = \"20m\" }"), []string{
			`wait_for = var.type == "LoadBalancer" ? [{ path = ".status.loadBalancer.ingress[0]" }] : null`, "timeout = 1200",
		}},
		"a dynamic block": {resource("kubernetes_service", named+"spec {\ndynamic \"port\" {\nfor_each = var.ports\ncontent { port = port.value }\n}\n}"), []string{
			"ports = [ for port in var.ports : { port = port } ]",
		}},
		"an ignored field": {resource("kubernetes_deployment", named+"spec { replicas = 1 }\nlifecycle { ignore_changes = [spec[0].replicas] }"), []string{
			"ignore_changes = [body.spec.replicas]", `paths = ["/spec/replicas"]`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			wantTexts(t, converted(t, moduleWith(t, map[string]string{"main.tf": c.source + "\n"})), c.want...)
		})
	}
}
