package chart

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	helmregistry "helm.sh/helm/v3/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// pull downloads a chart from an OCI registry. Helm's own client is not used: it reads the user's Docker logins
// and cannot be cancelled.
func (l *Loader) pull(ctx context.Context, source Source) (download, error) {
	reference := source.Chart
	if !strings.HasPrefix(reference, "oci://") {
		reference = strings.TrimRight(source.Repository, "/") + "/" + reference
	}
	repository, err := remote.NewRepository(strings.TrimPrefix(reference, "oci://"))
	if err != nil {
		return download{}, input.Invalid("chart", "%w; write it as oci://host/path/name", err)
	}
	client, err := source.httpClient()
	if err != nil {
		return download{}, err
	}
	defer client.CloseIdleConnections()
	client.Transport = retry.NewTransport(client.Transport)
	login := auth.Credential{Username: source.Username, Password: source.Password}
	if login == auth.EmptyCredential {
		login, err = l.loginTo(ctx, repository.Reference.Registry, repository.Reference.Repository)
		if err != nil {
			return download{}, err
		}
	}
	repository.Client = &auth.Client{Client: client, Cache: auth.NewCache(), Credential: auth.StaticCredential(repository.Reference.Registry, login)}
	repository.PlainHTTP = source.PlainHTTP
	fetched, err := pullFrom(ctx, repository, source)
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(repository.Reference.Registry) {
		repository.PlainHTTP = true
		fetched, err = pullFrom(ctx, repository, source)
	}
	if err != nil && !input.IsInvalid(err) {
		err = fmt.Errorf("pulling %s: %w", reference, err)
	}
	return fetched, err
}

func isLoopback(hostPort string) bool {
	host, _, _ := net.SplitHostPort(hostPort)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

func pullFrom(ctx context.Context, repository *remote.Repository, source Source) (fetched download, err error) {
	tag := repository.Reference.Reference
	if tag == "" {
		fetched.Version, err = chooseTag(ctx, repository, source)
		if err != nil {
			return fetched, err
		}
		// A tag cannot hold the "+" of build metadata.
		tag = strings.ReplaceAll(fetched.Version, "+", "_")
	}
	_, encoded, err := oras.FetchBytes(ctx, repository, tag, oras.DefaultFetchBytesOptions)
	if errors.Is(err, errdef.ErrNotFound) && repository.Reference.Reference == "" && source.IsExact() {
		// As in a repository, a leading v makes no other version.
		_, encoded, err = oras.FetchBytes(ctx, repository, strings.TrimPrefix("v"+tag, "vv"), oras.DefaultFetchBytesOptions)
	}
	if errors.Is(err, errdef.ErrNotFound) {
		return fetched, input.Invalid("version", "%s has no version %s; check `chart` and `version`", repository.Reference, tag)
	} else if err != nil {
		return fetched, err
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(encoded, &manifest); err != nil {
		return fetched, err
	}
	fetched.FileName = path.Base(repository.Reference.Repository) + "-" + cmp.Or(fetched.Version, source.Version, tag) + ".tgz"
	fetched.Archive, err = pullLayer(ctx, repository, manifest, helmregistry.ChartLayerMediaType, helmregistry.LegacyChartLayerMediaType)
	if err != nil || !source.Verify {
		return fetched, err
	}
	fetched.Provenance, err = pullLayer(ctx, repository, manifest, helmregistry.ProvLayerMediaType)
	return fetched, err
}

func chooseTag(ctx context.Context, repository *remote.Repository, source Source) (string, error) {
	if source.IsExact() {
		return source.Version, nil
	}
	tags, err := registry.Tags(ctx, repository)
	if err != nil {
		return "", err
	}
	for i, tag := range tags {
		tags[i] = strings.ReplaceAll(tag, "_", "+")
	}
	// A tag such as a commit's hash can pass for a very high version.
	tags = slices.DeleteFunc(tags, func(tag string) bool { return tag != source.Version && !exactVersion.MatchString(tag) })
	if chosen := source.choose(tags); chosen >= 0 {
		return tags[chosen], nil
	}
	return "", noSuchVersion(source, tags)
}

func pullLayer(ctx context.Context, repository *remote.Repository, manifest ocispec.Manifest, mediaTypes ...string) ([]byte, error) {
	for _, layer := range manifest.Layers {
		if !slices.Contains(mediaTypes, layer.MediaType) {
			continue
		}
		if layer.Size > maxArchiveBytes {
			return nil, fmt.Errorf("the archive is larger than the limit of %d MiB", maxArchiveBytes>>20)
		}
		return content.FetchAll(ctx, repository, layer)
	}
	return nil, fmt.Errorf("it has no layer of type %s", mediaTypes[0])
}
