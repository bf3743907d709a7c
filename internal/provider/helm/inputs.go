package helm

import (
	"encoding/json"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/helm/release"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// This file makes planned values of all that a release reads from outside, so that Terraform stops an apply which would
// install anything else. What a plan cannot read stays unknown.

func (g goal) bindInputs() {
	m := g.Model
	if g.knowsChart() && m.source().IsLocal() {
		if loaded, err := g.Releases.Charts.Load(g.Ctx, g.spec().Source); err == nil {
			m.ChartDigest = types.StringValue(loaded.Digest)
		}
	}
	g.bindFiles()
	if version := g.planned().FloatingVersion; version != "" && g.Config.Metadata.IsNull() {
		m.Metadata = m.promisedMetadata(types.StringValue(version))
	}
	if drops, isKnown := g.FindDrops(); isKnown {
		m.Deletions = lifecycle.DescribeDeletions(g.Intent().HandOver.Without(drops))
	}
}

func (g goal) bindFiles() {
	m := g.Model
	if !shared.IsKnown(g.Ctx, m.PostRender) {
		return
	}
	switch digest, err := m.postRender(g.Decoder).DigestFiles(); {
	case err != nil:
	case digest == g.Record.FilesDigest && !g.IsCreate:
		// State that is older than the attribute has none, and keeps it so if the update turns out to have no work.
		m.FilesDigest = g.Prior.Model.FilesDigest
	default:
		m.FilesDigest = shared.NullIfEmpty(digest)
	}
}

// lookAhead returns what binds the apply to this plan. It is empty where the preview says that the changes are not known
// yet.
func (g goal) lookAhead() release.Planned {
	if !g.Model.isManaged() || g.unknown() != "" {
		return release.Planned{}
	}
	cluster, err := g.Contact(g.Ctx)
	if err != nil {
		return release.Planned{}
	}
	return g.Releases.Plan(g.Ctx, cluster, g.spec(), g.IsCreate)
}

func (g goal) FindDrops() (drops []kube.Ref, isKnown bool) {
	if g.IsCreate || g.Model.HandsOff.ValueBool() {
		return nil, true
	}
	return g.planned().Drops, g.planned().KnowsDrops
}

// plannedInputs is what the plan of a create has read. Fields that it has not promised are empty.
type plannedInputs struct {
	Source      chart.Source `json:"source"`
	ChartDigest string       `json:"chart_digest"`
	Version     string       `json:"version"`
	Files       []string     `json:"files"`
	FilesDigest string       `json:"files_digest"`
}

func (g goal) PlannedInputs() json.RawMessage {
	m := g.Model
	planned := plannedInputs{ChartDigest: m.ChartDigest.ValueString(), Version: g.planned().FloatingVersion, FilesDigest: m.FilesDigest.ValueString()}
	if planned.ChartDigest+planned.Version+planned.FilesDigest == "" {
		return nil
	}
	planned.Source = m.source()
	planned.Source.Password = ""
	planned.Files = shared.OrZero(m.postRender(g.Decoder)).Files
	encoded, _ := json.Marshal(planned) // It has only strings and flags.
	return encoded
}

func (resourceType) CheckInputs(i *instance, encoded json.RawMessage) error {
	var planned plannedInputs
	if err := json.Unmarshal(encoded, &planned); err != nil {
		return err
	}
	if own := i.Model.source(); own.Repository == planned.Source.Repository && own.Chart == planned.Source.Chart {
		planned.Source.Password = own.Password
	}
	changed := errors.New("its chart or its files have changed since the plan was made, so it is not replaced; plan again")
	if digest, _ := (&engine.PostRender{Files: planned.Files}).DigestFiles(); planned.FilesDigest != "" && digest != planned.FilesDigest {
		return changed
	}
	if planned.ChartDigest == "" && planned.Version == "" {
		return nil
	}
	loaded, err := i.Releases.Charts.Load(i.Ctx, planned.Source)
	switch {
	case err != nil && planned.Source.IsLocal():
		return changed
	case err != nil:
		// Only the create may have the login.
		return nil
	case loaded.Digest != planned.ChartDigest && loaded.Version != planned.Version:
		return changed
	}
	return nil
}
