package kube

import (
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Route is how the API server is reached, whichever way in names it.
type Route struct {
	ProxyURL      string `tfsdk:"proxy_url"`
	TLSServerName string `tfsdk:"tls_server_name"`
	Insecure      bool   `tfsdk:"insecure"`
}

func (a *Access) checkRoute(path string) error {
	if a.Insecure && a.CACertificate != "" {
		return input.Invalid(path+".insecure", "this would not check the server against the CA that is given; remove one of them")
	}
	_, err := a.proxy(path)
	return err
}

// proxy returns the proxy's URL, or nil if there is none. Its error does not quote the URL, which may hold a password.
func (r Route) proxy(path string) (*url.URL, error) {
	if r.ProxyURL == "" {
		return nil, nil
	}
	proxy, err := url.Parse(strings.TrimSpace(r.ProxyURL))
	if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
		return nil, input.Invalid(path+".proxy_url", "this is not a proxy's URL; write it as http://host:port, or with https or socks5")
	}
	return proxy, nil
}

// applyTo sets the route's proxy and TLS settings in a client configuration.
func (r Route) applyTo(config *rest.Config) error {
	if r.TLSServerName != "" {
		config.ServerName = r.TLSServerName
	}
	if r.Insecure {
		config.Insecure = true
		config.CAData = nil
		config.CAFile = ""
	}
	proxy, err := r.proxy("cluster")
	if proxy != nil {
		config.Proxy = http.ProxyURL(proxy)
	}
	return err
}

// anchorPlugin makes a plugin's path absolute. client-go would clean ./token.sh to token.sh, and look for that on PATH.
func anchorPlugin(config *rest.Config) (err error) {
	plugin := config.ExecProvider
	if plugin != nil && filepath.Base(plugin.Command) != plugin.Command {
		plugin.Command, err = filepath.Abs(plugin.Command)
	}
	return err
}
