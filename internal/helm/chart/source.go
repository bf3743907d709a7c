package chart

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Source says where a chart comes from.
type Source struct {
	Chart, Repository string
	// Version is exact, a range, or empty for the latest.
	Version string
	Devel   bool
	Login
	PlainHTTP, Verify, DependencyUpdate bool
	Keyring                             string
}

// Login is how a repository is reached.
type Login struct {
	Username, Password        string
	CAFile, CertFile, KeyFile string
	// PassCredentials sends the password to hosts other than the repository's.
	PassCredentials bool
}

type sourceKind int

const (
	localPath sourceKind = iota
	archiveURL
	httpRepository
	ociRegistry
)

func isHTTP(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

func (s Source) kind() sourceKind {
	switch {
	case strings.HasPrefix(s.Chart, "./"), strings.HasPrefix(s.Chart, "../"), filepath.IsAbs(s.Chart):
		return localPath
	case strings.HasPrefix(s.Chart, "oci://"), strings.HasPrefix(s.Repository, "oci://"):
		return ociRegistry
	case isHTTP(s.Chart):
		return archiveURL
	case isHTTP(s.Repository):
		return httpRepository
	}
	return localPath
}

// IsLocal tells whether the chart is a folder or archive on disk.
func (s Source) IsLocal() bool { return s.kind() == localPath }

// HasVersions tells whether the source offers a choice of versions.
func (s Source) HasVersions() bool { return s.kind() == httpRepository || s.kind() == ociRegistry }

// isPinnedByURL tells whether the chart's URL has a tag or a digest.
func (s Source) isPinnedByURL() bool {
	return s.kind() == ociRegistry && strings.ContainsAny(s.Chart[strings.LastIndex(s.Chart, "/")+1:], ":@")
}

func (s Source) path() string {
	if s.Repository != "" && !strings.ContainsAny(s.Chart, `/\`) {
		return filepath.Join(s.Repository, s.Chart)
	}
	return s.Chart
}

// Validate checks the source without I/O.
func (s Source) Validate() error {
	for attribute, location := range map[string]string{"chart": s.Chart, "repository": s.Repository} {
		if !strings.Contains(location, "://") {
			continue
		}
		parsed, err := url.Parse(location)
		hasHost := err == nil && parsed.Host != ""
		if !hasHost || !isHTTP(location) && parsed.Scheme != "oci" {
			return input.Invalid(attribute, "this is not a chart location; use https://, http://, oci:// or a path (Helm plugins are not loaded)")
		}
	}
	if s.Chart == "" {
		return input.Invalid("chart", "this is empty; give a chart's name, path or URL")
	}
	if _, err := s.constraint(); err != nil && !s.IsExact() {
		return input.Invalid("version", "%q is neither a version nor a range; write it as 1.2.3 or ~1.2", s.Version)
	}
	return nil
}

var exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+].*)?$`)

// IsExact tells whether the version is one version and not a range.
func (s Source) IsExact() bool { return exactVersion.MatchString(s.Version) }

// Floats tells whether a remote chart may come to be another version without a change of the configuration.
func (s Source) Floats() bool { return !s.IsLocal() && !s.IsExact() }

func (s Source) constraint() (*semver.Constraints, error) {
	latest := "*"
	if s.Devel {
		latest = ">0.0.0-0"
	}
	return semver.NewConstraint(cmp.Or(s.Version, latest))
}

func sameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }

// Allows tells whether a version is one that was asked for.
func (s Source) Allows(version string) bool {
	if sameVersion(s.Version, version) {
		return true
	}
	constraint, err := s.constraint()
	parsed, parseErr := semver.NewVersion(version)
	return err == nil && parseErr == nil && constraint.Check(parsed)
}

// choose returns the index of the version asked for by name, else of the highest allowed, else -1.
func (s Source) choose(versions []string) int {
	best := -1
	for i, version := range versions {
		if version == s.Version && version != "" {
			return i
		}
		parsed, err := semver.NewVersion(version)
		if err != nil || !s.Allows(version) {
			continue
		}
		if best < 0 || parsed.GreaterThan(semver.MustParse(versions[best])) {
			best = i
		}
	}
	return best
}

// downloadTimeout bounds one request for an index or an archive.
const downloadTimeout = 5 * time.Minute

func (l Login) httpClient() (*http.Client, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if l.CAFile != "" {
		bundle, err := os.ReadFile(l.CAFile)
		if err != nil {
			return nil, input.Invalid("repository_ca_file", "%w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(input.PEM(string(bundle))) {
			return nil, input.Invalid("repository_ca_file", "%s holds no certificate; give a PEM file", l.CAFile)
		}
	}
	if l.CertFile != "" || l.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(l.CertFile, l.KeyFile)
		if err != nil {
			return nil, input.Invalid("repository_cert_file", "it and repository_key_file must be a PEM certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = config
	transport.ResponseHeaderTimeout = time.Minute
	return &http.Client{Transport: transport, Timeout: downloadTimeout}, nil
}
