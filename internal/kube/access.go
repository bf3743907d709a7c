// Package kube connects to clusters, finds out what they serve, and sends requests. It knows nothing of ownership.
package kube

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Access is a `cluster` attribute: one way into a cluster.
type Access struct {
	KubeconfigPath    string       `tfsdk:"kubeconfig_path"`
	ConfigPaths       []string     `tfsdk:"config_paths"`
	Kubeconfig        string       `tfsdk:"kubeconfig"`
	Context           string       `tfsdk:"context"`
	InCluster         bool         `tfsdk:"in_cluster"`
	Host              string       `tfsdk:"host"`
	CACertificate     string       `tfsdk:"ca_certificate"`
	Token             string       `tfsdk:"token"`
	ClientCertificate string       `tfsdk:"client_certificate"`
	ClientKey         string       `tfsdk:"client_key"`
	Exec              *Exec        `tfsdk:"exec"`
	EKS               *eks.Cluster `tfsdk:"eks"`
	Secret            *SecretKey   `tfsdk:"secret"`
	Route
	OldNames
}

// Exec is a credential plugin.
type Exec struct {
	Command    string            `tfsdk:"command"`
	Args       []string          `tfsdk:"args"`
	Env        map[string]string `tfsdk:"env"`
	APIVersion string            `tfsdk:"api_version"`
}

// SecretKey locates a kubeconfig in the provider's cluster.
type SecretKey struct {
	Name      string `tfsdk:"name"`
	Namespace string `tfsdk:"namespace"`
	Key       string `tfsdk:"key"`
	// Trusted lets the kubeconfig use the runner's programs and files.
	Trusted bool `tfsdk:"trusted"`
}

// Config returns the plugin as a kubeconfig spells it.
func (e *Exec) Config() *clientapi.ExecConfig {
	if e == nil {
		return nil
	}
	config := &clientapi.ExecConfig{
		APIVersion:      cmp.Or(e.APIVersion, "client.authentication.k8s.io/v1beta1"),
		Command:         e.Command,
		Args:            e.Args,
		InteractiveMode: clientapi.NeverExecInteractiveMode,
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		config.Env = append(config.Env, clientapi.ExecEnvVar{Name: name, Value: e.Env[name]})
	}
	return config
}

// AccessFromEnvironment returns the cluster that KUBE_CONFIG_PATH or KUBE_CONFIG_PATHS, and KUBE_CTX, name, or nil.
func AccessFromEnvironment(getenv func(string) string) *Access {
	if path := getenv("KUBE_CONFIG_PATH"); path != "" {
		return &Access{KubeconfigPath: path, Context: getenv("KUBE_CTX")}
	}
	if paths := getenv("KUBE_CONFIG_PATHS"); paths != "" {
		return &Access{ConfigPaths: filepath.SplitList(paths), Context: getenv("KUBE_CTX")}
	}
	return nil
}

// HoldsCredentials tells whether the credentials are part of the attribute, so that those in state can be outdated.
func (a *Access) HoldsCredentials() bool {
	if a == nil {
		return false
	}
	return a.EKS == nil && a.Secret == nil && !a.InCluster
}

// Validate checks, without I/O, that the attribute at path describes exactly one way in.
func (a *Access) Validate(path string) error {
	ours := a.inOurNames()
	return cmp.Or(a.checkOldNames(path), ours.checkWayIn(path), ours.checkRoute(path))
}

func (a *Access) checkWayIn(path string) error {
	ways := Chosen(map[string]bool{
		"kubeconfig_path": a.KubeconfigPath != "", "kubeconfig": a.Kubeconfig != "", "in_cluster": a.InCluster,
		"host": a.Host != "" && a.EKS == nil, "eks": a.EKS != nil, "secret": a.Secret != nil, "config_paths": len(a.ConfigPaths) > 0,
	})
	logins := Chosen(map[string]bool{"token": a.Token != "", "client_certificate": a.ClientCertificate != "", "exec": a.Exec != nil})
	switch {
	case len(ways) == 0:
		return input.Invalid(path, "no way into the cluster is given; set one of kubeconfig_path, config_paths, kubeconfig, in_cluster, host, eks and secret")
	case len(ways) > 1:
		return input.Invalid(path, "%s are different ways into a cluster; keep one", strings.Join(ways, " and "))
	case len(logins) > 1:
		return input.Invalid(path, "%s are different credentials; keep one", strings.Join(logins, " and "))
	case len(logins) == 1 && ways[0] != "host":
		return input.Invalid(path+"."+logins[0], "%s brings its own credentials; remove this, or use host instead", ways[0])
	case a.CACertificate != "" && a.Host == "":
		return input.Invalid(path+".ca_certificate", "this belongs to host; set host too, or remove it")
	case a.Context != "" && slices.Contains([]string{"in_cluster", "host", "eks"}, ways[0]):
		return input.Invalid(path+".context", "only a kubeconfig has contexts; remove it")
	case a.EKS != nil && a.EKS.Name == "":
		return input.Invalid(path+".eks.name", "this is empty; give the cluster's name")
	case a.Kubeconfig != "":
		if _, err := parseKubeconfig(a.Kubeconfig, a.Context); err != nil {
			return input.Invalid(path+".kubeconfig", "%w", err)
		}
	case a.Host != "":
		_, err := a.spelledOut(path)
		return err
	}
	return nil
}

// Chosen returns the sorted names of the options that are set.
func Chosen(options map[string]bool) []string {
	maps.DeleteFunc(options, func(_ string, set bool) bool { return !set })
	return slices.Sorted(maps.Keys(options))
}

func (a *Access) spelledOut(path string) (*rest.Config, error) {
	config := &rest.Config{Host: a.Host, BearerToken: strings.TrimSpace(a.Token), ExecProvider: a.Exec.Config()}
	if !strings.Contains(config.Host, "://") {
		config.Host = "https://" + config.Host
	}
	var caErr, pairErr error
	config.CAData, caErr = input.Certificates(path+".ca_certificate", a.CACertificate)
	config.CertData, config.KeyData, pairErr = input.KeyPair(path, a.ClientCertificate, a.ClientKey)
	return config, cmp.Or(input.Endpoint(path+".host", config.Host), caErr, pairErr)
}
