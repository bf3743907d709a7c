// Command releasecheck builds a release with goreleaser and a throw-away key, serves it from a registry on
// loopback, and installs and applies it with terraform and with tofu, outside the checkout.
package main

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

const prefix = "terraform-provider-capt_" + testenv.ProviderVersion + "_"

func main() {
	env, err := testenv.New()
	if err == nil {
		err = run(env)
		env.Close()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "releasecheck:", err)
		os.Exit(1)
	}
}

func run(env *testenv.Env) error {
	repository, repositoryErr := env.TaggedRepository()
	key, keyErr := env.NewSigningKey()
	goreleaser, goreleaserErr := testenv.GoReleaser.Path()
	gpg, err := testenv.GPG.Path()
	if err := errors.Join(repositoryErr, keyErr, goreleaserErr, err); err != nil {
		return err
	}
	build := exec.Command(goreleaser, "release", "--skip=publish,validate", "--parallelism=1", "--timeout=2h")
	build.Dir = repository
	build.Stdout = os.Stdout
	build.Stderr = os.Stderr
	build.Env = append(os.Environ(), "GNUPGHOME="+key.Home, "GPG_FINGERPRINT="+key.Name, "PATH="+filepath.Dir(gpg)+":"+os.Getenv("PATH"))
	checkKey := exec.Command(filepath.Join(repository, ".github", "check-signing-key"))
	checkKey.Env = build.Env
	checkKey.Stderr = os.Stderr
	if err := checkKey.Run(); err != nil {
		return err
	}
	// goreleaser wants a remote, and does not contact it.
	if err := errors.Join(exec.Command("git", "-C", repository, "remote", "add", "origin", "https://github.com/capt-project/terraform-provider-capt.git").Run(), build.Run()); err != nil {
		return err
	}
	publicKey, err := exec.Command(gpg, "--homedir", key.Home, "--armor", "--export").Output()
	if err != nil {
		return err
	}
	registry := env.ServeTLS(newRegistry(filepath.Join(repository, "dist"), string(publicKey))).URL
	for _, cli := range []testenv.Tool{testenv.Terraform, testenv.Terraform15, testenv.OpenTofu} {
		if err := install(env, cli, registry, repository); err != nil {
			return err
		}
	}
	return tryMigrate(env, filepath.Join(repository, "dist"))
}

// tryMigrate runs capt-migrate from its archive for this machine.
func tryMigrate(env *testenv.Env, dist string) error {
	archive, err := zip.OpenReader(filepath.Join(dist, fmt.Sprintf("capt-migrate_%s_%s_%s.zip", testenv.ProviderVersion, runtime.GOOS, runtime.GOARCH)))
	if err != nil {
		return err
	}
	defer archive.Close()
	folder := filepath.Join(env.Dir, "migrate")
	if err := os.CopyFS(folder, archive); err != nil {
		return err
	}
	output, err := exec.Command(filepath.Join(folder, "capt-migrate"), filepath.Join(env.Root, "examples", "migration-peers", "before")).CombinedOutput()
	summary := regexp.MustCompile(`Converted: [1-9].*`).Find(output)
	if err != nil || summary == nil {
		return errors.Join(fmt.Errorf("capt-migrate has printed:\n%s", output), err)
	}
	fmt.Println(string(summary))
	return nil
}

// newRegistry serves the provider registry protocol for the archives in dist.
func newRegistry(dist, publicKey string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/files/", http.StripPrefix("/files/", http.FileServer(http.Dir(dist))))
	mux.HandleFunc("/v1/capt-project/capt/versions", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"versions": [{"version": %q, "protocols": ["6.0"]}]}`, testenv.ProviderVersion)
	})
	mux.HandleFunc("/v1/capt-project/capt/{version}/download/{os}/{arch}", func(w http.ResponseWriter, r *http.Request) {
		archive := prefix + r.PathValue("os") + "_" + r.PathValue("arch") + ".zip"
		sums, _ := os.ReadFile(filepath.Join(dist, prefix+"SHA256SUMS"))
		sum, _, _ := strings.Cut(regexp.MustCompile(`\w+ +`+regexp.QuoteMeta(archive)).FindString(string(sums)), " ")
		armor, _ := json.Marshal(publicKey)
		fmt.Fprintf(w, `{"protocols": ["6.0"], "os": %q, "arch": %q, "filename": %[3]q, "download_url": "/files/%[3]s", "shasum": %[4]q,
			"shasums_url": "/files/%[5]sSHA256SUMS", "shasums_signature_url": "/files/%[5]sSHA256SUMS.sig",
			"signing_keys": {"gpg_public_keys": [{"ascii_armor": %[6]s}]}}`, r.PathValue("os"), r.PathValue("arch"), archive, sum, prefix, armor)
	})
	return mux
}

func install(env *testenv.Env, cli testenv.Tool, registry, repository string) error {
	project, projectErr := env.NewProject(cli)
	cluster, err := env.Cluster()
	if err := errors.Join(projectErr, err); err != nil {
		return err
	}
	// A host block replaces the registry's own discovery, so nothing leaves loopback.
	const host = "host %q {\nservices = { \"providers.v1\" = \"%s/v1/\" }\n}\n"
	if err := testenv.WriteFiles(project.Dir, map[string]string{
		"../terraformrc": fmt.Sprintf(host+host, "registry.terraform.io", registry, "registry.opentofu.org", registry),
		"main.tf": fmt.Sprintf(`module "kubeconfig" {
			source                             = "git::file://%s//modules/eks-kubeconfig?ref=v%s"
			cluster_name                       = "released"
			region                             = %q
			cluster_endpoint                   = %q
			cluster_certificate_authority_data = %q
			secret                             = { namespace = "default" }
		}`, repository, testenv.ProviderVersion, testenv.Region, cluster.URL, env.CA.PEM),
	}); err != nil {
		return err
	}
	project.Env = append(project.Env, "KUBE_CONFIG_PATH="+cluster.Kubeconfig)
	shown := regexp.MustCompile(`(?m)^(Terraform v|OpenTofu v|- Installed|Apply complete|Destroy complete).*`)
	for _, args := range [][]string{{"version"}, {"init"}, {"apply", "-auto-approve"}, {"destroy", "-auto-approve"}} {
		output, err := project.Run(context.Background(), args...)
		if err != nil {
			return err
		}
		fmt.Println(shown.FindString(output))
	}
	return nil
}
