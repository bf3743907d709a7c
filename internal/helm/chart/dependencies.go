package chart

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/downloader"
	"helm.sh/helm/v3/pkg/getter"
	"helm.sh/helm/v3/pkg/registry"
	"oras.land/oras-go/v2/registry/remote/auth"
)

func (l *Loader) updateDependencies(ctx context.Context, path string, source Source, dependencies []*helmchart.Dependency) error {
	loginURL := source.loginURL(dependencies)
	login := func(ctx context.Context, host string) (auth.Credential, error) {
		if source.Username+source.Password != "" && originOf(loginURL) == "oci://"+host {
			return auth.Credential{Username: source.Username, Password: source.Password}, nil
		}
		for _, dependency := range dependencies {
			if repository, isThere := strings.CutPrefix(dependency.Repository+"/"+dependency.Name, "oci://"+host+"/"); isThere {
				return l.loginTo(ctx, host, repository)
			}
		}
		return auth.EmptyCredential, nil
	}
	client, err := source.httpClient()
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	web := &dependencyGetter{ctx: ctx, web: webClient{client: client, login: source.Login, trusted: loginURL, registries: l.registries}}
	return inScratchFolder(func(folder string) error {
		options := []registry.ClientOption{
			registry.ClientOptCredentialsFile(filepath.Join(folder, "registries.json")),
			registry.ClientOptAuthorizer(auth.Client{Credential: login, Cache: auth.NewCache()}),
		}
		if source.PlainHTTP {
			options = append(options, registry.ClientOptPlainHTTP())
		}
		registryClient, err := registry.NewClient(options...)
		if err != nil {
			return err
		}
		manager := downloader.Manager{
			Out: io.Discard, ChartPath: path, RegistryClient: registryClient,
			RepositoryConfig: filepath.Join(folder, "repositories.yaml"), RepositoryCache: folder,
			Getters: getter.Providers{
				{Schemes: []string{"http", "https"}, New: func(...getter.Option) (getter.Getter, error) { return web, nil }},
				{Schemes: []string{registry.OCIScheme}, New: getter.NewOCIGetter},
			},
		}
		if err := manager.Update(); err != nil {
			return cmp.Or(web.firstErr, err)
		}
		return nil
	})
}

// loginURL says for which host a local chart's login was given: that of `repository`, or else the only one that its
// dependencies have. It is "" if that cannot be told.
func (s Source) loginURL(dependencies []*helmchart.Dependency) string {
	if originOf(s.Repository) != "" {
		return s.Repository
	}
	var origins []string
	for _, dependency := range dependencies {
		if origin := originOf(dependency.Repository); origin != "" && !slices.Contains(origins, origin) {
			origins = append(origins, origin)
		}
	}
	if len(origins) != 1 {
		return ""
	}
	return origins[0]
}

// originOf returns the scheme and host of a remote repository, or "".
func originOf(location string) string {
	parsed, err := url.Parse(location)
	if err != nil || !isHTTP(location) && parsed.Scheme != "oci" {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

// dependencyGetter downloads for Helm, which would send a login to other hosts, and only logs why an index is missing.
type dependencyGetter struct {
	ctx      context.Context
	web      webClient
	once     sync.Once
	firstErr error
}

func (g *dependencyGetter) Get(location string, _ ...getter.Option) (*bytes.Buffer, error) {
	content, err := g.web.get(g.ctx, location, maxIndexBytes)
	if err != nil {
		g.once.Do(func() { g.firstErr = err })
	}
	return bytes.NewBuffer(content), err
}
