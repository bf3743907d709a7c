package kube

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // Registers the auth provider.
	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

var duplicateName = regexp.MustCompile(`duplicate name ("[^"]*") in list`)

// loadKubeconfig parses a kubeconfig. It does not pass the parser's message on, which can quote credentials.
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
	return selectContext(file, context, nil)
}

// ServerIn returns the URL of the API server that a kubeconfig's context names.
func ServerIn(path, context string) (string, error) {
	chosen, err := readKubeconfigs([]string{path}, context)
	if err != nil {
		return "", err
	}
	return chosen.config.Host, nil
}

// readKubeconfigs merges files as kubectl does: the first to have a name wins, and missing files are skipped.
func readKubeconfigs(paths []string, context string) (login, error) {
	merged := clientapi.NewConfig()
	var found []string
	var missing error
	for _, path := range slices.Backward(paths) {
		file, expanded, err := readKubeconfig(path)
		if errors.Is(err, fs.ErrNotExist) {
			missing = err
			continue
		}
		if err != nil {
			return login{}, err
		}
		found = slices.Insert(found, 0, expanded)
		merged.CurrentContext = cmp.Or(file.CurrentContext, merged.CurrentContext)
		maps.Copy(merged.Clusters, file.Clusters)
		maps.Copy(merged.AuthInfos, file.AuthInfos)
		maps.Copy(merged.Contexts, file.Contexts)
	}
	if len(found) == 0 {
		return login{}, missing
	}
	// An OIDC issuer may void a refresh token when it is used, so its successor is saved, as kubectl saves it.
	return selectContext(merged, context, &clientcmd.ClientConfigLoadingRules{Precedence: found})
}

func readKubeconfig(path string) (file *clientapi.Config, expanded string, err error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, "", fmt.Errorf("expanding ~: %w", err)
		}
		path = filepath.Join(home, rest)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	file, err = loadKubeconfig(string(text))
	if err != nil {
		return nil, "", err
	}
	// The paths in a kubeconfig are relative to it.
	for _, cluster := range file.Clusters {
		cluster.LocationOfOrigin = path
	}
	for _, user := range file.AuthInfos {
		user.LocationOfOrigin = path
	}
	return file, path, clientcmd.ResolveLocalPaths(file)
}

// selectContext returns the login of one context. Renewed tokens are saved through files, which is nil for a kubeconfig
// that is a text.
func selectContext(file *clientapi.Config, context string, files clientcmd.ConfigAccess) (login, error) {
	context = cmp.Or(context, file.CurrentContext)
	if file.Contexts[context] == nil {
		return login{}, fmt.Errorf("the kubeconfig has no context %q; set `context` to one of %q", context, slices.Sorted(maps.Keys(file.Contexts)))
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, context, &clientcmd.ConfigOverrides{}, files).ClientConfig()
	if err == nil && files == nil {
		config.AuthConfigPersister = savesNothing{}
	}
	return login{config: config, context: context}, err
}

type savesNothing struct{}

func (savesNothing) Persist(map[string]string) error { return nil }

// TrustSecrets is the variable that stands for `cluster.secret.trusted`, also in a destroy.
const TrustSecrets = "CAPT_TRUST_KUBECONFIG_SECRETS"

// ErrUntrusted means that whoever can write a Secret could get at the runner through its kubeconfig.
var ErrUntrusted = errors.New("a kubeconfig from a Secret gets nothing of the runner")

// checkUntrusted refuses a kubeconfig that would run a program, read a file or skip TLS checks. It must come before
// selectContext, which reads the files that a kubeconfig names.
func checkUntrusted(file *clientapi.Config, context string) error {
	chosen := cmp.Or(file.Contexts[cmp.Or(context, file.CurrentContext)], new(clientapi.Context))
	user := cmp.Or(file.AuthInfos[chosen.AuthInfo], new(clientapi.AuthInfo))
	cluster := cmp.Or(file.Clusters[chosen.Cluster], new(clientapi.Cluster))
	refused := Chosen(map[string]bool{
		"exec":                     user.Exec != nil,
		"auth-provider":            user.AuthProvider != nil,
		"tokenFile":                user.TokenFile != "",
		"client-certificate":       user.ClientCertificate != "",
		"client-key":               user.ClientKey != "",
		"certificate-authority":    cluster.CertificateAuthority != "",
		"insecure-skip-tls-verify": cluster.InsecureSkipTLSVerify,
	})
	if len(refused) == 0 {
		return nil
	}
	return fmt.Errorf("%w, and this one has %s; if you trust all who can write the Secret, set cluster.secret.trusted = true, or for a destroy %s=true",
		ErrUntrusted, strings.Join(refused, " and "), TrustSecrets)
}
