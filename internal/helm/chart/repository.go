package chart

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"helm.sh/helm/v3/pkg/repo"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

type indexKey struct {
	repository string
	login      Login
}

// fetch downloads a chart from an HTTP repository or from the URL of its archive.
func (l *Loader) fetch(ctx context.Context, source Source) (fetched download, err error) {
	client, err := source.httpClient()
	if err != nil {
		return fetched, err
	}
	defer client.CloseIdleConnections()
	web := webClient{client: client, login: source.Login, trusted: source.Chart, registries: l.registries}
	location := source.Chart
	if source.kind() == httpRepository {
		web.trusted = source.Repository
		location, fetched.Version, err = l.findInRepository(ctx, web, source)
		if err != nil {
			return fetched, err
		}
	}
	if strings.HasPrefix(location, "oci://") {
		// The repository's login is not for the registry.
		return l.pull(ctx, Source{Chart: location, Version: fetched.Version, Login: Login{CAFile: source.CAFile}, PlainHTTP: source.PlainHTTP, Verify: source.Verify})
	}
	archive, err := url.Parse(location)
	if err != nil {
		return fetched, fmt.Errorf("the URL of chart %s is not valid", source.Chart)
	}
	fetched.FileName = path.Base(archive.Path)
	fetched.Archive, err = web.get(ctx, archive.String(), maxArchiveBytes)
	if err != nil || !source.Verify {
		return fetched, err
	}
	archive.Path += ".prov"
	fetched.Provenance, err = web.get(ctx, archive.String(), maxArchiveBytes)
	return fetched, err
}

func (l *Loader) findInRepository(ctx context.Context, web webClient, source Source) (location, version string, err error) {
	index, err := l.indexes.Get(ctx, indexKey{source.Repository, source.Login}, func() ([]byte, error) {
		location, err := repo.ResolveReferenceURL(source.Repository, "index.yaml")
		if err != nil {
			return nil, err
		}
		return web.get(ctx, location, maxIndexBytes)
	})
	if err != nil {
		return "", "", err
	}
	entries, err := chartEntries(index, source.Chart)
	if err != nil {
		return "", "", input.Invalid("repository", "its index.yaml cannot be used: %w", err)
	}
	if len(entries) == 0 {
		return "", "", input.Invalid("chart", "the repository has no chart %q; check the name and `repository`", source.Chart)
	}
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.Version
	}
	chosen := source.choose(versions)
	if chosen < 0 || len(entries[chosen].URLs) == 0 {
		return "", "", noSuchVersion(source, versions)
	}
	location, err = repo.ResolveReferenceURL(source.Repository, entries[chosen].URLs[0])
	return location, versions[chosen], err
}

func noSuchVersion(source Source, versions []string) error {
	hint := "it has none"
	if newest := (Source{Devel: true}).choose(versions); newest >= 0 {
		hint = "its newest is " + versions[newest]
	}
	return input.Invalid("version", "chart %s has no version that matches %q; %s", source.Chart, source.Version, hint)
}

// webClient sends the login only to the host of the trusted URL, unless told to pass it on.
type webClient struct {
	client  *http.Client
	login   Login
	trusted string
	// registries have the logins for other hosts.
	registries Registries
}

func (w webClient) get(ctx context.Context, location string, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, err
	}
	trusted, err := url.Parse(w.trusted)
	if err != nil {
		return nil, err
	}
	isTrusted := trusted.Scheme == request.URL.Scheme && trusted.Host == request.URL.Host
	if w.login.Username+w.login.Password != "" && (isTrusted || w.login.PassCredentials) {
		request.SetBasicAuth(w.login.Username, w.login.Password)
	} else if login := w.registries.find(request.URL.Scheme, request.URL.Host, strings.TrimPrefix(request.URL.Path, "/")); login.Username != "" {
		request.SetBasicAuth(login.Username, login.Password)
	}
	// A query may hold a signature.
	shown := request.URL.Scheme + "://" + request.URL.Host + request.URL.Path
	response, err := w.client.Do(request)
	if failure := new(url.Error); errors.As(err, &failure) {
		return nil, fmt.Errorf("downloading %s: %w", shown, failure.Err)
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return readWithin(response.Body, response.ContentLength, limit, shown)
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("downloading %s: %s; check repository_username and repository_password, or give this host a login in the provider's registries", shown, response.Status)
	}
	return nil, fmt.Errorf("downloading %s: %s", shown, response.Status)
}

func readWithin(body io.Reader, announced, limit int64, name string) ([]byte, error) {
	var content bytes.Buffer
	if announced <= limit {
		content.Grow(int(max(announced, 0)) + bytes.MinRead)
		if _, err := content.ReadFrom(io.LimitReader(body, limit+1)); err != nil {
			return nil, fmt.Errorf("reading %s: %w", name, err)
		}
	}
	if max(announced, int64(content.Len())) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
	}
	return content.Bytes(), nil
}
