package shared

import (
	"context"
	"encoding/json"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/capt-project/terraform-provider-capt/internal/addon"
	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/eks"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/release"
)

// Private is a resource's private state. It is part of the state format: add fields, and never change one.
type Private struct {
	// Applied is false after an import or a move, whose state lacks the resource's own `cluster`.
	Applied bool `json:"applied,omitempty"`
	// Seen means that a refresh has found what was imported or moved.
	Seen bool `json:"seen,omitempty"`
	// Rejected means that the last refresh was skipped because the cluster refused the credentials in state.
	Rejected bool `json:"rejected,omitempty"`
	// Location is where the EKS cluster was last seen.
	Location *eks.Location `json:"home,omitempty"`
	// UIDs are those of the inventory's objects.
	UIDs []string `json:"uids,omitzero"`
	// TakeWasOff means that take_ownership or upgrade_install was off in an update that failed, and so is not in state.
	TakeWasOff bool `json:"take_was_off,omitempty"`

	// LateObjects and LateNotes are outputs of the last apply that its plan had promised otherwise.
	LateObjects []kube.Ref `json:"late_objects,omitzero"`
	LateNotes   *string    `json:"late_notes,omitempty"`
	// FilesDigest covers the files that the last apply read.
	FilesDigest string `json:"files_digest,omitempty"`

	// Digests stands in for the text of manifests that come from files.
	Digests objects.Digests `json:"digests,omitzero"`
	// Ledger is a patch's, and Patched the object that it is on.
	Ledger  objects.Ledger `json:"ledger,omitzero"`
	Patched kube.Ref       `json:"patched,omitzero"`
	// LogGroupCreated tells the log group that a cluster had from one that EKS makes after it.
	LogGroupCreated time.Time `json:"log_group_created,omitzero"`

	Revision release.RevisionID `json:"revision,omitzero"`
	Addon    addon.Form         `json:"addon,omitzero"`
	Claims   []dns.Claim        `json:"claims,omitempty"`
	// Sets has the claims of capt_dns_records by its keys.
	Sets map[string][]dns.Claim `json:"sets,omitzero"`
	// Secrets is a kubeconfig's inventory, for which it has no attribute.
	Secrets []kube.Ref `json:"secrets,omitempty"`
	// A kubeconfig's endpoint and CA may have been looked up. Read cannot tell, since it gets no configuration.
	EndpointLookedUp bool `json:"endpoint_looked_up,omitempty"`
	CALookedUp       bool `json:"ca_looked_up,omitempty"`
}

// planned is the private state that a plan writes. Terraform hands it to the second plan of a replacement, and that of
// a create to the Delete of the instance that the create replaces.
type planned struct {
	// Claimant tells this resource's claims from those of others. It is new in every process.
	Claimant string `json:"claimant"`
	// Successor is set by the plan of a create.
	Successor *successor `json:"successor,omitempty"`
}

type successor struct {
	Place string `json:"place"`
	// Wants is nil if the plan does not know.
	Wants []string `json:"wants"`
}

const (
	privateKey = "capt"
	plannedKey = "capt_plan"
)

// PrivateKeys are all that a PrivateStore holds.
var PrivateKeys = []string{privateKey, plannedKey}

// PrivateStore is the framework's private state, whose type cannot be named outside it.
type PrivateStore interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func load[T Private | planned](d Decoder, store PrivateStore, key string) *T {
	value := new(T)
	if stored, diags := store.GetKey(d.Ctx, key); d.OK(diags) && len(stored) > 0 {
		Report(d.Diags, "Reading private state", json.Unmarshal(stored, value))
	}
	return value
}

func save[T Private | planned](d Decoder, store PrivateStore, key string, value *T) {
	if encoded, err := json.Marshal(value); !Report(d.Diags, "Writing private state", err) {
		d.OK(store.SetKey(d.Ctx, key, encoded))
	}
}

// LoadPrivate returns the zero value if there is none.
func LoadPrivate(d Decoder, store PrivateStore) *Private { return load[Private](d, store, privateKey) }

// Save writes the private state.
func (p *Private) Save(d Decoder, store PrivateStore) { save(d, store, privateKey, p) }
