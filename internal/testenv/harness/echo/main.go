// Command echo is this provider with all work taken out: it starts alike and has the same schemas, and answers each
// call about a resource with what it was sent. The benchmark shows with it what no faster provider could save.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/capt-project/terraform-provider-capt/internal/provider"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
	_ "github.com/capt-project/terraform-provider-capt/internal/provider/startup" // Acts in its init.
)

func main() {
	server := echo{provider.NewServer("echo", shared.OfThisProcess())}
	if err := tf6server.Serve("registry.terraform.io/capt-project/capt", func() tfprotov6.ProviderServer { return server }); err != nil {
		log.Fatal(err)
	}
}

type echo struct{ tfprotov6.ProviderServer }

func (echo) ValidateResourceConfig(context.Context, *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return &tfprotov6.ValidateResourceConfigResponse{}, nil
}

func (echo) ReadResource(_ context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	return &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, Private: req.Private}, nil
}

func (echo) PlanResourceChange(_ context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	return &tfprotov6.PlanResourceChangeResponse{PlannedState: req.ProposedNewState, PlannedPrivate: req.PriorPrivate}, nil
}

func (echo) ApplyResourceChange(_ context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	return &tfprotov6.ApplyResourceChangeResponse{NewState: req.PlannedState}, nil
}
