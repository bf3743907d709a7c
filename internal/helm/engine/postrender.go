package engine

import (
	"bytes"

	"helm.sh/helm/v3/pkg/postrender"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
)

// PostRender is a program that rewrites the rendered manifest.
type PostRender struct {
	BinaryPath string   `tfsdk:"binary_path"`
	Args       []string `tfsdk:"args"`
	// Files are those that it reads. Their content counts in a fingerprint, and their paths do not.
	Files []string `tfsdk:"files" json:"-"`
}

// DigestFiles returns a digest of the files that the program reads, or "" if there are none.
func (p *PostRender) DigestFiles() (string, error) {
	if p == nil || len(p.Files) == 0 {
		return "", nil
	}
	files, err := input.ReadFiles("postrender.files", p.Files, func(string) bool { return true })
	if err != nil {
		return "", err
	}
	return input.DigestFiles(files), nil
}

// afterRender is all that happens between Helm's render and its use of the manifest.
type afterRender struct {
	session *Session
	// program is nil if there is none.
	program postrender.PostRenderer
	// tellsGuard is for a revision that is going to be made.
	tellsGuard bool
}

func (s *Session) postRenderer(tellsGuard bool) (_ postrender.PostRenderer, err error) {
	steps := afterRender{session: s, tellsGuard: tellsGuard}
	if s.PostRender != nil && s.PostRender.BinaryPath != "" {
		steps.program, err = postrender.NewExec(s.PostRender.BinaryPath, s.PostRender.Args...)
	}
	if err != nil {
		return nil, input.Invalid("postrender.binary_path", "%w", err)
	}
	return steps, nil
}

func (a afterRender) Run(manifest *bytes.Buffer) (_ *bytes.Buffer, err error) {
	s := a.session
	if len(s.Patches) > 0 {
		var patched string
		patched, s.IdlePatches, err = manifests.Overlaid(manifest.String(), s.Patches)
		manifest = bytes.NewBufferString(patched)
	}
	if err == nil && a.program != nil {
		manifest, err = a.program.Run(manifest)
	}
	if err != nil || !a.tellsGuard {
		return manifest, err
	}
	// Helm reports a manifest that cannot be read.
	target, _ := kube.Decode(manifest.String())
	return manifest, s.client.guard.Rendered(target)
}
