package kubeconfig

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Ephemeral is the ephemeral capt_kubeconfig.
type Ephemeral struct{ *shared.Services }

func (Ephemeral) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = typeName
}

func (Ephemeral) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema.Description = "A fresh kubeconfig for each run, which reaches neither plan nor state. Needs Terraform 1.10."
	resp.Schema.Attributes = shared.ForSchema[ephemeralschema.Attribute](issuedAttributes())
}

func (e Ephemeral) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[issuedModel](d, req.Config)
	shared.Report(d.Diags, m.subject(), m.issue(d, e.Services))
	if d.OK() {
		shared.SetState(d, (*tfsdk.State)(&resp.Result), m)
	}
}
