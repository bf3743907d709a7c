// Package kube connects to clusters, finds out what they serve, and sends requests. It knows nothing of ownership.
package kube

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/capt-project/terraform-provider-capt/internal/eks"
	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Access is a `cluster` attribute: one way into a cluster.
type Access struct {
	KubeconfigPath    string       `tfsdk:"kubeconfig_path"`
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

// AccessFromEnvironment returns the cluster that KUBE_CONFIG_PATH and KUBE_CTX name, or nil.
func AccessFromEnvironment(getenv func(string) string) *Access {
	if path := getenv("KUBE_CONFIG_PATH"); path != "" {
		return &Access{KubeconfigPath: path, Context: getenv("KUBE_CTX")}
	}
	return nil
}

// HoldsCredentials tells whether the credentials are part of the attribute, so that those in state can be outdated.
func (a *Access) HoldsCredentials() bool {
	return a != nil && a.EKS == nil && a.Secret == nil && !a.InCluster
}

// Validate checks, without I/O, that the attribute at path describes exactly one way in.
func (a *Access) Validate(path string) error {
	ours := a.inOurNames()
	return cmp.Or(a.checkOldNames(path), ours.checkWayIn(path), ours.checkRoute(path))
}

func (a *Access) checkWayIn(path string) error {
	ways := Chosen(map[string]bool{
		"kubeconfig_path": a.KubeconfigPath != "", "kubeconfig": a.Kubeconfig != "", "in_cluster": a.InCluster,
		"host": a.Host != "" && a.EKS == nil, "eks": a.EKS != nil, "secret": a.Secret != nil,
	})
	logins := Chosen(map[string]bool{"token": a.Token != "", "client_certificate": a.ClientCertificate != "", "exec": a.Exec != nil})
	switch {
	case len(ways) == 0:
		return input.Invalid(path, "no way into the cluster is given; set one of kubeconfig_path, kubeconfig, in_cluster, host, eks and secret")
	case len(ways) > 1:
		return input.Invalid(path, "%s are different ways into a cluster; keep one", strings.Join(ways, " and "))
	case len(logins) > 1:
		return input.Invalid(path, "%s are different credentials; keep one", strings.Join(logins, " and "))
	case len(logins) == 1 && ways[0] != "host":
		return input.Invalid(path+"."+logins[0], "%s brings its own credentials; remove this, or use host instead", ways[0])
	case a.CACertificate != "" && a.Host == "":
		return input.Invalid(path+".ca_certificate", "this belongs to host; set host too, or remove it")
	case a.Context != "" && a.KubeconfigPath == "" && a.Kubeconfig == "" && a.Secret == nil:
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

var duplicateName = regexp.MustCompile(`duplicate name ("[^"]*") in list`)

// loadKubeconfig does not pass the loader's message on, which can quote the text and its credentials.
func loadKubeconfig(text string) (*clientapi.Config, error) {
	const notKubeconfig = "this is not a kubeconfig"
	documents, err := input.Maps(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", notKubeconfig, err)
	}
	file, err := clientcmd.Load([]byte(cmp.Or(documents...)))
	if err == nil {
		return file, nil
	}
	if name := duplicateName.FindStringSubmatch(err.Error()); name != nil {
		return nil, fmt.Errorf("the kubeconfig has a duplicate name, %s, among its users, clusters or contexts; keep one", name[1])
	}
	return nil, errors.New(notKubeconfig + "; give the YAML that `kubectl config view --raw` prints")
}

func parseKubeconfig(text, context string) (login, error) {
	file, err := loadKubeconfig(text)
	if err != nil {
		return login{}, err
	}
	return selectContext(file, context)
}

// ServerIn returns the URL of the API server that a kubeconfig's context names.
func ServerIn(path, context string) (string, error) {
	chosen, err := readKubeconfig(path, context)
	if err != nil {
		return "", err
	}
	return chosen.config.Host, nil
}

func readKubeconfig(path, context string) (login, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return login{}, fmt.Errorf("expanding ~: %w", err)
		}
		path = filepath.Join(home, rest)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return login{}, err
	}
	file, err := loadKubeconfig(string(text))
	if err != nil {
		return login{}, err
	}
	// The paths in a kubeconfig are relative to it.
	for _, cluster := range file.Clusters {
		cluster.LocationOfOrigin = path
	}
	for _, user := range file.AuthInfos {
		user.LocationOfOrigin = path
	}
	if err := clientcmd.ResolveLocalPaths(file); err != nil {
		return login{}, err
	}
	return selectContext(file, context)
}

func selectContext(file *clientapi.Config, context string) (login, error) {
	context = cmp.Or(context, file.CurrentContext)
	if file.Contexts[context] == nil {
		return login{}, fmt.Errorf("the kubeconfig has no context %q; set `context` to one of %q", context, slices.Sorted(maps.Keys(file.Contexts)))
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	return login{config: config, context: context}, err
}
