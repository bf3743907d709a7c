// Package lifecycle is the one implementation of plan, create, read, update, delete and import for the resources that
// hold something in a cluster. It knows Terraform's ways: private state, taints, replacements and notes. What a
// resource wants, and how to observe and converge that, is its Kind's to say.
package lifecycle

import (
	"context"
	"encoding/json"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/claims"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Kind is one type of resource. M is its model, which embeds Common. R is its record: what it keeps in private state,
// under JSON names that are part of the state format.
type Kind[M, R any] interface {
	Describe() Description
	// Validate checks a configuration, of which anything may be unknown. It does no I/O.
	Validate(d shared.Decoder, config *M)
	// Outline must cope with a model that is all null, and with unknown values.
	Outline(d shared.Decoder, m *M) Outline
	// Holdings names all that an instance has and another resource could want.
	Holdings(i *Instance[M, R]) []kube.Ref
	// Goal returns what a change aims at. It does no I/O. A plan and its apply ask the same goal.
	Goal(c *Change[M, R]) Goal
	// Observe brings the instance's model and inventory up to date, and writes nothing to the cluster.
	Observe(ctx context.Context, cluster *kube.Cluster, i *Instance[M, R]) (Findings, error)
	// Remove deletes what the instance holds. It must heed protect, which -replace and taints get past in the plan.
	Remove(ctx context.Context, cluster *kube.Cluster, i *Instance[M, R]) error
}

// Description is a kind's schema, without the attributes of Common.
type Description struct {
	// About describes the resource, and AboutID its `id`.
	About, AboutID string
	Attributes     []shared.Attributes
	// FindsImports means that Observe can look for what was imported or moved. Otherwise only the first apply does.
	FindsImports bool
}

// Outline is what the life cycle must know of a model.
type Outline struct {
	Common *Common
	// Objects is the attribute that lists the inventory, or nil if the kind has none.
	Objects *types.List
	// Unlisted keeps that attribute null, and the inventory in private state.
	Unlisted bool
	// Named is the inventory of a kind that has no such attribute, and whose model names all that it holds.
	Named []kube.Ref
	// Subject starts each diagnostic.
	Subject string
	// Cluster is the resource's own `cluster`.
	Cluster types.Object
	// Detached means that this model has nothing in a cluster. Observe and Converge then get none, and a destroy only
	// forgets it.
	Detached bool
	// LegacyMark is the one that state format 0 gives the resource.
	LegacyMark string
	// TakesOver is the flag that allows taking what others hold, such as take_ownership.
	TakesOver bool
	// RefreshTime limits Observe.
	RefreshTime time.Duration
}

// Goal is what one change aims at. Only Converge writes to the cluster.
type Goal interface {
	// Wants is nil while it is not known what the resource names.
	Wants() []claims.Want
	// Differs tells whether the configuration calls for work. It rests on the configuration and the state alone.
	Differs() bool
	// Consequences is not asked of a create.
	Consequences() Consequences
	// Promise fills in the outputs that a plan with work can know. All others are unknown.
	Promise()
	Forecast() Forecast
	// Converge brings the cluster to the goal, and fills in the outputs. It keeps the change's inventory true after an
	// error too.
	Converge(ctx context.Context, cluster *kube.Cluster) error
}

// Consequences is what an update means for that which the resource has.
type Consequences struct {
	// Replacing names the attributes whose change replaces the resource.
	Replacing []string
	// ReplacedTitle heads the change set of what goes in a replacement. Default: the subject.
	ReplacedTitle string
	// MayReplace means that only the apply will know whether it is a replacement. If it then is, it fails with TooLate, or
	// without one is made as an update.
	MayReplace bool
	TooLate    error
	// Drops names the holdings that are no longer wanted, or may not be. Deletes means that they surely go.
	Drops   []kube.Ref
	Deletes bool
}

// Findings is the result of a refresh.
type Findings struct {
	// Faults are what an apply has to put right, and Drifted what it is to let be.
	Faults, Drifted []string
}

// FileReader is a Goal that rests on files too.
type FileReader interface {
	// FilesDiffer tells whether they are not those of the last apply.
	FilesDiffer() bool
}

// FileBinder is a FileReader that promises a digest of its files, so that Terraform refuses to apply the plan to others.
type FileBinder interface {
	FileReader
	// PlannedFiles returns that digest, or "" if there is none.
	PlannedFiles() string
}

// FailureRecorder is a Goal that has more to put in state after a failed apply than the inventory. That state is the
// model of a create, and the prior model of an update.
type FailureRecorder interface {
	RecordFailure()
}

// Importer is a Kind that `terraform import` works for.
type Importer[M any] interface {
	// Import names in a model, which has its defaults, what an import id stands for.
	Import(id string, m *M) error
}

// Mover is a Kind to which resources of other types can be `moved`.
type Mover[M any] interface {
	// Move returns the model for another type's state, or nil if it does not know that type. blank has the schema.
	Move(d shared.Decoder, sourceType string, state json.RawMessage, blank tfsdk.State) (*M, error)
}
