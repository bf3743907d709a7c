// Package redacted is the last thing that every error and warning passes, whoever has made it. It hides the values of
// all attributes that a schema calls sensitive or write-only, and what package redact scrubs.
package redacted

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Server wraps the provider and redacts its diagnostics. It does nothing in a call that has none.
type Server struct {
	tfprotov6.ProviderServer
	schemas func() *tfprotov6.GetProviderSchemaResponse
	// providerConfig has secrets that the messages of any resource could hold.
	providerConfig atomic.Pointer[tfprotov6.DynamicValue]
}

// New wraps a provider.
func New(provider tfprotov6.ProviderServer) *Server {
	return &Server{ProviderServer: provider, schemas: sync.OnceValue(func() *tfprotov6.GetProviderSchemaResponse {
		schemas, _ := provider.GetProviderSchema(context.Background(), new(tfprotov6.GetProviderSchemaRequest)) // It tells faults as diagnostics.
		return schemas
	})}
}

// hide redacts the diagnostics of a call about one type, given the call's values of that type.
func (s *Server) hide(said []*tfprotov6.Diagnostic, typeName string, values ...*tfprotov6.DynamicValue) {
	if len(said) == 0 {
		return
	}
	hider := s.secrets(typeName, values...).Hider()
	for _, diagnostic := range said {
		diagnostic.Summary = redact.Scrub(hider.Hide(diagnostic.Summary))
		diagnostic.Detail = redact.Scrub(hider.Hide(diagnostic.Detail))
	}
}

func (s *Server) secrets(typeName string, values ...*tfprotov6.DynamicValue) redact.Secrets {
	schemas := s.schemas()
	secrets := secretsIn(schemas.Provider, s.providerConfig.Load())
	// A name may be that of a resource and of a data source. A value has the form of only one.
	for _, schema := range []*tfprotov6.Schema{schemas.ResourceSchemas[typeName], schemas.DataSourceSchemas[typeName], schemas.EphemeralResourceSchemas[typeName]} {
		for _, value := range values {
			secrets = append(secrets, secretsIn(schema, value)...)
		}
	}
	return secrets
}

// ValidateProviderConfig redacts its diagnostics.
func (s *Server) ValidateProviderConfig(ctx context.Context, req *tfprotov6.ValidateProviderConfigRequest) (*tfprotov6.ValidateProviderConfigResponse, error) {
	s.providerConfig.Store(req.Config)
	resp, err := s.ProviderServer.ValidateProviderConfig(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, "")
	}
	return resp, err
}

// ConfigureProvider redacts its diagnostics.
func (s *Server) ConfigureProvider(ctx context.Context, req *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	s.providerConfig.Store(req.Config)
	resp, err := s.ProviderServer.ConfigureProvider(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, "")
	}
	return resp, err
}

// ValidateResourceConfig redacts its diagnostics.
func (s *Server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	resp, err := s.ProviderServer.ValidateResourceConfig(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, req.TypeName, req.Config)
	}
	return resp, err
}

// UpgradeResourceState redacts its diagnostics.
func (s *Server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	resp, err := s.ProviderServer.UpgradeResourceState(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, req.TypeName)
	}
	return resp, err
}

// ReadResource redacts its diagnostics.
func (s *Server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	resp, err := s.ProviderServer.ReadResource(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, req.TypeName, req.CurrentState)
	}
	return resp, err
}

// PlanResourceChange redacts its diagnostics.
func (s *Server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	ctx = redact.WithSecrets(ctx, func() redact.Secrets { return s.secrets(req.TypeName, req.Config, req.PriorState) })
	resp, err := s.ProviderServer.PlanResourceChange(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, req.TypeName, req.Config, req.PriorState)
	}
	return resp, err
}

// ApplyResourceChange redacts its diagnostics.
func (s *Server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	resp, err := s.ProviderServer.ApplyResourceChange(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, req.TypeName, req.Config, req.PriorState, resp.NewState)
	}
	return resp, err
}

// ImportResourceState redacts its diagnostics.
func (s *Server) ImportResourceState(ctx context.Context, req *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	resp, err := s.ProviderServer.ImportResourceState(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, req.TypeName)
	}
	return resp, err
}

// MoveResourceState redacts its diagnostics.
func (s *Server) MoveResourceState(ctx context.Context, req *tfprotov6.MoveResourceStateRequest) (*tfprotov6.MoveResourceStateResponse, error) {
	resp, err := s.ProviderServer.MoveResourceState(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, req.TargetTypeName, resp.TargetState)
	}
	return resp, err
}

// ValidateDataResourceConfig redacts its diagnostics.
func (s *Server) ValidateDataResourceConfig(ctx context.Context, req *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	resp, err := s.ProviderServer.ValidateDataResourceConfig(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, req.TypeName, req.Config)
	}
	return resp, err
}

// ReadDataSource redacts its diagnostics.
func (s *Server) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	resp, err := s.ProviderServer.ReadDataSource(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, req.TypeName, req.Config, resp.State)
	}
	return resp, err
}

// ValidateEphemeralResourceConfig redacts its diagnostics.
func (s *Server) ValidateEphemeralResourceConfig(ctx context.Context, req *tfprotov6.ValidateEphemeralResourceConfigRequest) (*tfprotov6.ValidateEphemeralResourceConfigResponse, error) {
	resp, err := s.ProviderServer.ValidateEphemeralResourceConfig(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, req.TypeName, req.Config)
	}
	return resp, err
}

// OpenEphemeralResource redacts its diagnostics.
func (s *Server) OpenEphemeralResource(ctx context.Context, req *tfprotov6.OpenEphemeralResourceRequest) (*tfprotov6.OpenEphemeralResourceResponse, error) {
	resp, err := s.ProviderServer.OpenEphemeralResource(ctx, req)
	if err == nil {
		s.hide(resp.Diagnostics, req.TypeName, req.Config, resp.Result)
	}
	return resp, err
}
