// Package backend tells where Terraform stores a state, so that the state has one name on every runner.
package backend

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Location is where a backend stores a state. It has no credentials.
type Location struct {
	// Type is the backend's, such as "s3".
	Type string
	// Parts are the settings that tell this state from the backend's others, but for the workspace.
	Parts []string
}

// settings are those of any backend that locate its state, as `terraform init` records them.
type settings struct {
	Address         string `json:"address"`
	Bucket          string `json:"bucket"`
	Key             string `json:"key"`
	Prefix          string `json:"prefix"`
	Path            string `json:"path"`
	Region          string `json:"region"`
	Endpoint        string `json:"endpoint"`
	Datacenter      string `json:"datacenter"`
	Namespace       string `json:"namespace"`
	WorkspacePrefix string `json:"workspace_key_prefix"`
	Endpoints       struct {
		S3 string `json:"s3"`
	} `json:"endpoints"`

	StorageEndpoint string `json:"storage_custom_endpoint"`
	StorageAccount  string `json:"storage_account_name"`
	Container       string `json:"container_name"`
	Environment     string `json:"environment"`

	Connection string `json:"conn_str"`
	Schema     string `json:"schema_name"`
	Table      string `json:"table_name"`

	SecretSuffix   string `json:"secret_suffix"`
	Host           string `json:"host"`
	ConfigPath     string `json:"config_path"`
	ConfigContext  string `json:"config_context"`
	ContextCluster string `json:"config_context_cluster"`
	InCluster      bool   `json:"in_cluster_config"`

	Hostname     string `json:"hostname"`
	Organization string `json:"organization"`
	Workspaces   struct {
		Name   string `json:"name"`
		Prefix string `json:"prefix"`
	} `json:"workspaces"`
}

// Locate reads what `terraform init` has recorded in its data folder, and the variables that complete that. isKnown is
// false for local state, and wherever two states could be taken for one.
func Locate(dataFolder string, getenv func(string) string) (location Location, isKnown bool) {
	if id := getenv("TFC_WORKSPACE_ID"); id != "" {
		return Location{Type: "cloud", Parts: []string{id}}, true
	}
	var recorded struct {
		Backend struct {
			Type   string   `json:"type"`
			Config settings `json:"config"`
		} `json:"backend"`
	}
	content, _ := os.ReadFile(filepath.Join(dataFolder, "terraform.tfstate")) // Without a backend there is none.
	if err := json.Unmarshal(content, &recorded); err != nil {
		return Location{}, false
	}
	required, optional := recorded.Backend.Config.parts(recorded.Backend.Type, getenv)
	isKnown = len(required) > 0 && !slices.Contains(required, "")
	return Location{Type: recorded.Backend.Type, Parts: slices.Concat(required, optional)}, isKnown
}

// parts returns the settings that locate a state in one type of backend, or nothing for a type that it does not know.
func (s settings) parts(backendType string, getenv func(string) string) (required, optional []string) {
	switch backendType {
	case "s3":
		endpoint := cmp.Or(s.Endpoints.S3, s.Endpoint, getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_S3_ENDPOINT"), getenv("AWS_ENDPOINT_URL"))
		region := cmp.Or(s.Region, getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"))
		return []string{s.Bucket, s.Key}, []string{s.WorkspacePrefix, region, withoutLogin(endpoint)}
	case "gcs":
		endpoint := cmp.Or(s.StorageEndpoint, getenv("GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT"), getenv("GOOGLE_STORAGE_CUSTOM_ENDPOINT"))
		return []string{s.Bucket}, []string{s.Prefix, endpoint}
	case "azurerm":
		return []string{s.StorageAccount, s.Container, s.Key}, []string{cmp.Or(s.Environment, getenv("ARM_ENVIRONMENT"))}
	case "oss", "cos", "oci":
		return []string{s.Bucket, s.Region}, []string{s.Namespace, s.Prefix, s.WorkspacePrefix, s.Key, s.Endpoint}
	case "http":
		return []string{withoutLogin(cmp.Or(s.Address, getenv("TF_HTTP_ADDRESS")))}, nil
	case "consul":
		return []string{withoutLogin(cmp.Or(s.Address, getenv("CONSUL_HTTP_ADDR"))), s.Path}, []string{s.Datacenter, getenv("CONSUL_NAMESPACE")}
	case "pg":
		database := databaseIn(cmp.Or(s.Connection, getenv("PG_CONN_STR")))
		return []string{database}, []string{cmp.Or(s.Schema, getenv("PG_SCHEMA_NAME")), cmp.Or(s.Table, getenv("PG_TABLE_NAME")), getenv("PGPORT")}
	case "kubernetes":
		return []string{s.apiServer(getenv), s.SecretSuffix}, []string{cmp.Or(s.Namespace, getenv("KUBE_NAMESPACE"), "default")}
	case "remote", "cloud":
		host := cmp.Or(s.Hostname, getenv("TF_CLOUD_HOSTNAME"), "app.terraform.io")
		return []string{host, cmp.Or(s.Organization, getenv("TF_CLOUD_ORGANIZATION"))}, []string{s.Workspaces.Name, s.Workspaces.Prefix}
	}
	return nil, nil
}

// withoutLogin removes the user and password from a URL. Any other address is returned as it is.
func withoutLogin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	parsed.User = nil
	return parsed.String()
}

// databaseIn returns the server and database of a PostgreSQL URL, or "" unless it names both.
func databaseIn(connection string) string {
	parsed, err := url.Parse(connection)
	if err != nil || parsed.Host == "" || strings.Trim(parsed.Path, "/") == "" {
		return ""
	}
	return parsed.Host + parsed.Path
}

// apiServer returns the address of the kubernetes backend's server. It is "" inside a pod, where every cluster has the
// same address.
func (s settings) apiServer(getenv func(string) string) string {
	if s.InCluster || getenv("KUBE_IN_CLUSTER_CONFIG") != "" || cmp.Or(s.ContextCluster, getenv("KUBE_CTX_CLUSTER")) != "" {
		return ""
	}
	if host := cmp.Or(s.Host, getenv("KUBE_HOST")); host != "" {
		return host
	}
	server, _ := kube.ServerIn(cmp.Or(s.ConfigPath, getenv("KUBE_CONFIG_PATH")), cmp.Or(s.ConfigContext, getenv("KUBE_CTX")))
	return server
}
