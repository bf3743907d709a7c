package chart

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Registry is an entry of the provider's `registries`.
type Registry struct {
	URL      string `tfsdk:"url"`
	Username string `tfsdk:"username"`
	Password string `tfsdk:"password"`
}

// Registries are logins that serve every chart.
type Registries []Registry

// Validate checks the URLs.
func (all Registries) Validate() error {
	for i, registry := range all {
		parsed, err := url.Parse(registry.URL)
		hasHost := err == nil && originOf(registry.URL) != "" && parsed.Host != ""
		if !hasHost || parsed.User != nil {
			return input.Invalid(fmt.Sprintf("registries[%d].url", i), "this is not a registry; write it as oci://host or oci://host/path, or with https")
		}
	}
	return nil
}

// find returns the login for a host. Of several, the one with the longest path that leads to the repository wins.
func (all Registries) find(scheme, host, repository string) (login auth.Credential) {
	best := -1
	for _, registry := range all {
		registryHost, path, _ := strings.Cut(strings.TrimRight(strings.TrimPrefix(registry.URL, scheme+"://"), "/")+"/", "/")
		fit := 0
		if strings.HasPrefix(repository+"/", path) {
			fit = 1 + len(path)
		}
		if strings.EqualFold(registryHost, host) && fit > best {
			best = fit
			login = auth.Credential{Username: registry.Username, Password: registry.Password}
		}
	}
	return login
}

func (all Registries) passwords() (secrets redact.Secrets) {
	for _, registry := range all {
		secrets = append(secrets, registry.Password)
	}
	return secrets
}

// loginTo returns the login for a chart that has none of its own.
func (l *Loader) loginTo(ctx context.Context, host, repository string) (login auth.Credential, err error) {
	login = l.registries.find("oci", host, repository)
	if login == auth.EmptyCredential {
		login.Username, login.Password, err = l.registryLogin(ctx, host)
	}
	return login, err
}
