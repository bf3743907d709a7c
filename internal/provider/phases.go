package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// phaseWatcher tells the run of the calls that show whether it serves a plan or an apply.
type phaseWatcher struct {
	tfprotov6.ProviderServer
	services *shared.Services
}

func (w phaseWatcher) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	w.services.Run.NoteRefresh()
	return w.ProviderServer.ReadResource(ctx, req)
}

func (w phaseWatcher) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	w.services.Run.NoteApply()
	return w.ProviderServer.ApplyResourceChange(ctx, req)
}
