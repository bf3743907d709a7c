package testenv

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

// SigningKey is a throw-away OpenPGP key.
type SigningKey struct {
	// Home is its GNUPGHOME, and the rings are files in the old format that Helm reads.
	Name, Home, SecretRing, PublicRing string
}

// NewSigningKey makes a key.
func (e *Env) NewSigningKey() (SigningKey, error) {
	gpg, pathErr := GPG.Path()
	home, err := os.MkdirTemp(e.Dir, "gpg-")
	if err := errors.Join(pathErr, err); err != nil {
		return SigningKey{}, err
	}
	key := SigningKey{Name: "capt test key", Home: home, SecretRing: filepath.Join(home, "secret.ring"), PublicRing: filepath.Join(home, "public.ring")}
	e.onClose(func() {
		_ = exec.Command(filepath.Join(filepath.Dir(gpg), "gpgconf"), "--homedir", home, "--kill", "gpg-agent").Run()
	})
	for _, args := range [][]string{
		{"--quick-generate-key", key.Name, "rsa2048", "sign"}, {"--output", key.SecretRing, "--export-secret-keys"}, {"--output", key.PublicRing, "--export"},
	} {
		if err := run(exec.Command(gpg, append([]string{"--homedir", home, "--batch", "--pinentry-mode", "loopback", "--passphrase", ""}, args...)...)); err != nil {
			return key, err
		}
	}
	return key, nil
}
