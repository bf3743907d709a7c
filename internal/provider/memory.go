package provider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/eks"
	"github.com/capt-project/terraform-provider-capt/internal/release"
)

// memory is a resource's private state. It is part of the state format: add fields, and never change one.
type memory struct {
	// Applied is false after an import or a move, whose state lacks the resource's own `cluster`.
	Applied bool `json:"applied,omitempty"`
	// Seen means that a refresh has found what was imported or moved.
	Seen bool `json:"seen,omitempty"`
	// Rejected means that the last refresh was skipped because the cluster refused the credentials in state.
	Rejected bool `json:"rejected,omitempty"`
	// Home is where the EKS cluster was last seen.
	Home *eks.Home `json:"home,omitempty"`

	Revision release.Stamp `json:"revision,omitzero"`
	Claims   []dns.Claim   `json:"claims,omitempty"`
	// A kubeconfig's endpoint and CA may have been looked up. Read cannot tell, since it gets no configuration.
	EndpointLookedUp bool `json:"endpoint_looked_up,omitempty"`
	CALookedUp       bool `json:"ca_looked_up,omitempty"`
}

const memoryKey = "capt"

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func recall(d decoder, private privateState) *memory {
	remembered := new(memory)
	if stored, diags := private.GetKey(d.ctx, memoryKey); d.ok(diags) && len(stored) > 0 {
		report(d.diags, "Reading private state", json.Unmarshal(stored, remembered))
	}
	return remembered
}

func (m *memory) save(d decoder, private privateState) {
	if encoded, err := json.Marshal(m); !report(d.diags, "Writing private state", err) {
		d.ok(private.SetKey(d.ctx, memoryKey, encoded))
	}
}
