package manifests

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/flux/variables"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Validate checks the configuration. It reads no files, since an earlier resource may write them.
func (resourceType) Validate(d shared.Decoder, m *model) {
	given := kube.Chosen(map[string]bool{"yaml": !m.YAML.IsNull(), "files": !m.Files.IsNull(), "kustomization": !m.Kustomization.IsNull()})
	anyUnknown := m.YAML.IsUnknown() || m.Files.IsUnknown() || m.Kustomization.IsUnknown()
	switch {
	case len(given) != 1 && !anyUnknown:
		shared.Report(d.Diags, "", input.Invalid("yaml", "%d of yaml, files and kustomization are set; set exactly one", len(given)))
	case !m.Kustomize.IsNull() && m.Kustomization.IsNull():
		shared.Report(d.Diags, "", input.Invalid("kustomize", "this goes with kustomization; set that, or remove this"))
	case m.hasVariables() && !m.isOnDisk():
		shared.Report(d.Diags, "", input.Invalid("variables", "these go with files or kustomization; in yaml, use Terraform's own ${…} or templatefile"))
	case m.hasVariables():
		shared.Report(d.Diags, "", m.variables(d).CheckNames())
	case !m.isOnDisk() && !m.Namespace.IsUnknown():
		_, err := m.source(d).Read()
		shared.Report(d.Diags, "", err)
	}
}

func (m *model) isOnDisk() bool { return !m.Files.IsNull() || !m.Kustomization.IsNull() }

func (m *model) knowsSource(ctx context.Context) bool {
	return shared.IsKnown(ctx, m.YAML, m.Files, m.Kustomization, m.RemoteBases, m.Namespace, m.Kustomize, m.Variables, m.SensitiveVariables)
}

func (m *model) hasVariables() bool { return !m.Variables.IsNull() || !m.SensitiveVariables.IsNull() }

// variables returns the variables to substitute, or nil if substitution is off.
func (m *model) variables(d shared.Decoder) variables.Set {
	if !m.hasVariables() {
		return nil
	}
	all := variables.Set{}
	all.Add(shared.Elements[map[string]string](d, m.Variables), false)
	all.Add(shared.Elements[map[string]string](d, m.SensitiveVariables), true)
	return all
}

func (m *model) source(d shared.Decoder) manifests.Source {
	source := manifests.Source{
		YAML: m.YAML.ValueString(), Kustomization: m.Kustomization.ValueString(), RemoteBases: m.RemoteBases.ValueBool(), Namespace: m.Namespace.ValueString(),
	}
	source.Variables = m.variables(d)
	source.LoadsAnywhere = types.StringValue("none").Equal(m.Kustomize.Attributes()["load_restrictor"])
	if !m.Files.IsNull() {
		source.Files = append([]string{}, shared.Elements[[]string](d, m.Files)...)
	}
	return source
}

// read returns documents that all who ask share, and that must not be changed. A process reads files once, so the
// plan that Terraform makes while it applies has seen what is applied.
func (k resourceType) read(d shared.Decoder, m *model) (manifests.Documents, error) {
	source := m.source(d)
	if !source.IsOnDisk() {
		return source.Read()
	}
	return k.onDisk.Get(d.Ctx, input.Digest(source), source.Read)
}

// applied returns the documents of the last apply, or nil if they were in files that have changed or gone since.
func (k resourceType) applied(i *instance) []*kube.Object {
	if !i.Model.isOnDisk() {
		return i.Model.source(i.Decoder).Applied()
	}
	read, err := k.read(i.Decoder, i.Model)
	i.Record.RefreshedDigest = ""
	if err != nil {
		return nil
	}
	if digest := input.Digest(read.Objects); digest != i.Record.FilesDigest {
		i.Record.RefreshedDigest = digest
		return nil
	}
	return read.Objects
}

// plannedFiles is what the plan of a create has read.
type plannedFiles struct {
	Source manifests.Source `json:"source"`
	Digest string           `json:"digest"`
}

func (g goal) PlannedInputs() json.RawMessage {
	if g.filesDigest() == "" {
		return nil
	}
	encoded, _ := json.Marshal(plannedFiles{g.Model.source(g.Decoder), input.Digest(g.documents())}) // It has only strings and flags.
	return encoded
}

func (resourceType) CheckInputs(_ *instance, encoded json.RawMessage) error {
	var planned plannedFiles
	if err := json.Unmarshal(encoded, &planned); err != nil {
		return err
	}
	read, err := planned.Source.Read()
	if err != nil || input.Digest(read.Objects) != planned.Digest {
		return errors.New("its files have changed since the plan was made, so it is not replaced; plan again")
	}
	return nil
}
