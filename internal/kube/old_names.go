package kube

import (
	"cmp"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// OldNames are arguments of the helm, kubernetes and kubectl providers. Terraform drops a key that the schema lacks
// without a word, and the apply could then go to another cluster. So each is honoured, or the schema refuses it.
type OldNames struct {
	ConfigPath           string `tfsdk:"config_path"`
	ConfigContext        string `tfsdk:"config_context"`
	ClusterCACertificate string `tfsdk:"cluster_ca_certificate"`

	ContextAuthInfo   string   `tfsdk:"config_context_auth_info"`
	ContextCluster    string   `tfsdk:"config_context_cluster"`
	Username          string   `tfsdk:"username"`
	Password          string   `tfsdk:"password"`
	IgnoreAnnotations []string `tfsdk:"ignore_annotations"`
	IgnoreLabels      []string `tfsdk:"ignore_labels"`
	LoadConfigFile    bool     `tfsdk:"load_config_file"`
	ApplyRetryCount   int64    `tfsdk:"apply_retry_count"`
}

// inOurNames returns a copy in which the attributes of other providers, such as config_path, are folded into ours. Nil
// gives nil.
func (a *Access) inOurNames() *Access {
	if a == nil {
		return nil
	}
	ours := *a
	ours.KubeconfigPath = cmp.Or(a.KubeconfigPath, a.ConfigPath)
	ours.Context = cmp.Or(a.Context, a.ConfigContext)
	ours.CACertificate = cmp.Or(a.CACertificate, a.ClusterCACertificate)
	ours.OldNames = OldNames{}
	return &ours
}

func (a *Access) checkOldNames(path string) error {
	twice := func(old, ours string) error {
		return input.Invalid(path+"."+old, "this is another name for %s, which is set too; keep one", ours)
	}
	switch {
	case a.ConfigPath != "" && a.KubeconfigPath != "":
		return twice("config_path", "kubeconfig_path")
	case a.ConfigContext != "" && a.Context != "":
		return twice("config_context", "context")
	case a.ClusterCACertificate != "" && a.CACertificate != "":
		return twice("cluster_ca_certificate", "ca_certificate")
	}
	return nil
}
