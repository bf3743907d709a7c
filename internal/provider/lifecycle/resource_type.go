// Package lifecycle is the one implementation of plan, create, read, update, delete and import for the resources that
// hold something in a cluster. It knows Terraform's ways: private state, taints and replacements. What a
// resource wants, and how to observe and converge that, is its ResourceType's to say.
package lifecycle

import (
	"context"
	"encoding/json"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
	"github.com/capt-project/terraform-provider-capt/internal/plan/diff"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// ResourceType is one type of resource. M is its model, which embeds Common. R is its record: what it keeps in private state,
// under JSON names that are part of the state format.
type ResourceType[M, R any] interface {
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

// Description is a resource type's schema, without the attributes of Common.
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
	// Objects is the attribute that lists the inventory, or nil if the resource type has none.
	Objects *types.List
	// Unlisted keeps that attribute null, and the inventory in private state.
	Unlisted bool
	// Named is the inventory of a resource type that has no such attribute, and whose model names all that it holds.
	Named []kube.Ref
	// Name is the attributes whose change replaces the resource, or nil.
	Name []types.String
	// HandOver is the attribute `hand_over`, or nil if the resource type has none.
	HandOver *types.List
	// DataDeletions is the attribute `planned_data_deletions`, or nil if the resource type has none.
	DataDeletions *types.String
	// IsRelease means that the objects carry Helm's marks.
	IsRelease bool
	// Installs means that a destroy uninstalls a chart or the like, with all the data that this may have.
	Installs bool
	// OnlyPatches means that the resource type holds fields, and deletes nothing.
	OnlyPatches bool
	// ChangesCluster means that an update may take the resource to another cluster, and clears the earlier one itself.
	ChangesCluster bool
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
	// TakesObjects is `take_ownership`, which for a release is another flag.
	TakesObjects bool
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
	Preview() Preview
	// Converge brings the cluster to the goal, and fills in the outputs. It keeps the change's inventory true after an
	// error too.
	Converge(ctx context.Context, cluster *kube.Cluster) error
}

// Consequences says what an update replaces or deletes.
type Consequences struct {
	// Replacing names the attributes whose change replaces the resource.
	Replacing []string
	// ReplacedTitle heads the change set of what goes in a replacement. Default: the subject.
	ReplacedTitle string
	// Undecided names the attributes that are not known yet, and replace the resource if they turn out to change.
	Undecided []string
	// Drops names the holdings that are no longer wanted, or may not be. Deletes means that they surely go.
	Drops   []kube.Ref
	Deletes bool
}

// ReplaceIfChanged adds an attribute to Replacing or Undecided, unless it is known to stay as it was.
func (c *Consequences) ReplaceIfChanged(attribute string, planned, prior attr.Value) {
	switch {
	case !shared.IsKnown(context.Background(), planned):
		c.Undecided = append(c.Undecided, attribute)
	case !planned.Equal(prior):
		c.Replacing = append(c.Replacing, attribute)
	}
}

// Findings is the result of a refresh.
type Findings struct {
	// Faults are what an apply has to put right, and Drifted what it is to let be.
	Faults, Drifted []string
	// Held means that something in the cluster has the resource's mark.
	Held bool
}

// FileReader is a Goal that also depends on files.
type FileReader interface {
	// FilesDiffer tells whether they are not those of the last apply.
	FilesDiffer() bool
}

// InputBinder is a Goal that promises a digest or version of what it reads from outside, so that Terraform refuses to
// apply its plan to anything else. That comes too late for a replacement, whose destroy therefore asks an InputChecker.
type InputBinder interface {
	// PlannedInputs follows Promise. It returns nil if nothing was promised.
	PlannedInputs() json.RawMessage
}

// InputChecker is a ResourceType that can check, in the destroy of a replacement, that its successor's inputs are still
// those of the plan.
type InputChecker[M, R any] interface {
	// CheckInputs fails unless what the plan of the instance's successor has read is still the same.
	CheckInputs(i *Instance[M, R], planned json.RawMessage) error
}

// DropFinder is a Goal that has to render before it knows what an update deletes.
type DropFinder interface {
	// FindDrops follows Promise. isKnown is false if the plan cannot tell.
	FindDrops() (drops []kube.Ref, isKnown bool)
}

// RemovalPreviewer is a ResourceType whose Remove does more than delete its Holdings.
type RemovalPreviewer[M, R any] interface {
	PreviewRemoval(ctx context.Context, cluster *kube.Cluster, i *Instance[M, R]) (diff.Report, error)
}

// FailureRecorder is a Goal that has more to put in state after a failed apply than the inventory. That state is the
// model of a create, and the prior model of an update.
type FailureRecorder interface {
	RecordFailure()
}

// Importer is a ResourceType that `terraform import` works for.
type Importer[M any] interface {
	// Import names in a model, which has its defaults, what an import id stands for.
	Import(id string, m *M) error
}

// Mover is a ResourceType to which resources of other types can be `moved`.
type Mover[M any] interface {
	// Move returns the model for another type's state, or nil if it does not know that type. blank has the schema.
	Move(d shared.Decoder, sourceType string, state json.RawMessage, blank tfsdk.State) (*M, error)
}
