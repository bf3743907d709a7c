package manifests

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// ValidateConfig reads no files: an earlier resource may write them.
func (Resource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[model](d, req.Config)
	given := kube.Chosen(map[string]bool{"yaml": !m.YAML.IsNull(), "files": !m.Files.IsNull(), "kustomization": !m.Kustomization.IsNull()})
	anyUnknown := m.YAML.IsUnknown() || m.Files.IsUnknown() || m.Kustomization.IsUnknown()
	switch {
	case len(given) != 1 && !anyUnknown:
		shared.Report(d.Diags, "", input.Invalid("yaml", "%d of yaml, files and kustomization are set; set exactly one", len(given)))
	case !m.isOnDisk() && !m.Namespace.IsUnknown():
		_, err := m.source(d).Objects()
		shared.Report(d.Diags, "", err)
	}
}

func (m *model) isOnDisk() bool { return !m.Files.IsNull() || !m.Kustomization.IsNull() }

func (m *model) knowsSource(ctx context.Context) bool {
	return shared.IsKnown(ctx, m.YAML, m.Files, m.Kustomization, m.RemoteBases, m.Namespace)
}

func (m *model) source(d shared.Decoder) manifests.Source {
	source := manifests.Source{
		YAML: m.YAML.ValueString(), Kustomization: m.Kustomization.ValueString(), RemoteBases: m.RemoteBases.ValueBool(), Namespace: m.Namespace.ValueString(),
	}
	if !m.Files.IsNull() {
		source.Files = append([]string{}, shared.Elements[[]string](d, m.Files)...)
	}
	return source
}

// documents are shared by all who ask, and must not be changed.
func (r Resource) documents(d shared.Decoder, m *model) ([]*kube.Object, error) {
	source := m.source(d)
	if !source.IsOnDisk() {
		return source.Objects()
	}
	return r.OnDisk.Get(d.Ctx, input.Digest(source), source.Objects)
}

// appliedFiles returns the documents on disk if they are those of the last apply, and otherwise nil.
func (r Resource) appliedFiles(d shared.Decoder, m *model, private *shared.Private) []*kube.Object {
	if documents, err := r.documents(d, m); err == nil && input.Digest(documents) == private.FilesDigest {
		return documents
	}
	return nil
}

// describeApplied tells an intent what the last apply wanted.
func (m *model) describeApplied(t *shared.Target, intent *objects.Intent) {
	if m.isOnDisk() {
		intent.Digests = t.Private.Digests
	} else {
		intent.Before = m.source(t.Decoder).Applied()
	}
}

// recordApplied keeps what stands in for the text of files.
func (m *model) recordApplied(t *shared.Target, documents []*kube.Object, changes objects.ChangeSet) {
	m.Digest, t.Private.FilesDigest, t.Private.Digests = types.StringNull(), "", nil
	if m.isOnDisk() {
		shown, err := manifests.NewID(documents)
		t.Report(err)
		m.Digest, t.Private.FilesDigest, t.Private.Digests = types.StringValue(shown), input.Digest(documents), changes.Digests()
	}
}

func (m *model) filesNote(t *shared.Target) string {
	return input.Digest("files", t.Place(), m.source(t.Decoder))
}

// notePlanned leaves the apply a digest of the files that the plan has shown.
func (m *model) notePlanned(t *shared.Target, documents []*kube.Object) {
	if m.isOnDisk() && documents != nil {
		t.Run.LeaveNote(m.filesNote(t), input.Digest(documents))
	} else if m.isOnDisk() {
		t.Run.DiscardNote(m.filesNote(t))
	}
}

var errFilesChanged = errors.New("its files have changed since the plan was made, and nothing of them was applied; plan again")

// documentsToApply reports an error if they are not the ones that the plan has shown.
func (r Resource) documentsToApply(t *shared.Target, m *model) []*kube.Object {
	documents, err := r.documents(t.Decoder, m)
	if t.Report(err) || !m.isOnDisk() {
		return documents
	}
	note := m.filesNote(t)
	if planned := t.Run.Note(note); len(planned) > 0 && planned[0] != input.Digest(documents) {
		t.Report(errFilesChanged)
	}
	t.Run.DiscardNote(note)
	return documents
}
