package acceptance

import (
	"strings"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

func (f *fixture) kubeconfig(attributes ...string) {
	f.Helper()
	f.config(`resource "capt_kubeconfig" "this" {
		cluster_name = "NS"
		%s
	}
	output "kubeconfig" {
		value     = capt_kubeconfig.this.kubeconfig
		sensitive = true
	}
	output "issued_at" { value = capt_kubeconfig.this.issued_at }
	output "expires_at" { value = capt_kubeconfig.this.expires_at }`, strings.Join(attributes, "\n"))
}

// whoIs uses a kubeconfig with client-go and with kubectl.
func (f *fixture) whoIs(kubeconfig string) string {
	f.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	f.check(err)
	_, err = kubernetes.NewForConfigOrDie(config).Discovery().ServerGroups()
	f.check(err)
	f.write("generated", kubeconfig)
	return f.kubectl("auth whoami -o=jsonpath={.status.userInfo.username} --kubeconfig=" + f.project.Dir + "/generated")
}
