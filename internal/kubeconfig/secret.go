package kubeconfig

import (
	"cmp"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Secret says where a kubeconfig is stored. Its defaults are Cluster API's.
type Secret struct {
	Namespace     string            `tfsdk:"namespace"`
	Name          string            `tfsdk:"name"`
	Key           string            `tfsdk:"key"`
	Labels        map[string]string `tfsdk:"labels"`
	Annotations   map[string]string `tfsdk:"annotations"`
	TakeOwnership bool              `tfsdk:"take_ownership"`
	Cluster       *kube.Access      `tfsdk:"cluster"`
}

const clusterAPIType = "cluster.x-k8s.io/secret"

// Ref names the Secret of a cluster's kubeconfig.
func (s Secret) Ref(clusterName string) kube.Ref {
	return kube.SecretRef(cmp.Or(s.Namespace, "default"), cmp.Or(s.Name, clusterName+"-kubeconfig"))
}

// Warnings says why Cluster API would not use the Secret that it looks for.
func (s Secret) Warnings(clusterName string, auth Auth) []string {
	runsProgram := auth.Exec != nil || auth.EKS != nil && auth.EKS.Mode == "exec"
	if !runsProgram || !strings.HasSuffix(s.Ref(clusterName).Name, "-kubeconfig") || cmp.Or(s.Key, "value") != "value" {
		return nil
	}
	return []string{"Cluster API refuses a kubeconfig with exec, and this Secret has its form\n" +
		`Use auth.eks with mode = "token", or a service_account. If the Secret is not for Cluster API, give it another name.`}
}

// Object returns the Secret with the kubeconfig in it. live, if there is one, keeps its type, which cannot change.
func (s Secret) Object(clusterName, text string, live *kube.Object) *kube.Object {
	secretType := clusterAPIType
	if live != nil {
		secretType = kube.Text(live, "type")
	}
	secret := kube.NewSecret(s.Ref(clusterName), secretType, map[string]string{cmp.Or(s.Key, "value"): text})
	kube.Label(secret, map[string]string{"cluster.x-k8s.io/cluster-name": clusterName})
	kube.Label(secret, s.Labels)
	kube.Annotate(secret, s.Annotations)
	return secret
}
