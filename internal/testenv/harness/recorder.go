package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
)

// Recorder is a provider that notes the calls that bear on a resource's life. It serves the harness and a real CLI
// alike, so that the two can be compared. Each ConfigureProvider stands for the start of a process.
type Recorder struct {
	// ProviderServer answers the calls that need no configuration.
	tfprotov6.ProviderServer
	newServer func() tfprotov6.ProviderServer

	mu         sync.Mutex
	configured tfprotov6.ProviderServer
	calls      []string
}

// NewRecorder returns a recorder before the servers that newServer starts.
func NewRecorder(newServer func() tfprotov6.ProviderServer) *Recorder {
	return &Recorder{ProviderServer: newServer(), newServer: newServer}
}

// TakeCalls returns the calls since it was last asked. A start of the provider that no call followed is left out.
func (r *Recorder) TakeCalls() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := slices.CompactFunc(append(r.calls, started), func(a, b string) bool { return a == started && b == started })
	r.calls = nil
	return calls[:len(calls)-1]
}

const started = "start"

func (r *Recorder) note(format string, args ...any) tfprotov6.ProviderServer {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, fmt.Sprintf(format, args...))
	return r.configured
}

// outline names the attributes of a value that are set, and marks those that are not wholly known.
func (r *Recorder) outline(typeName string, encoded *tfprotov6.DynamicValue) (names []string) {
	value := schemasOf(r.ProviderServer).resources[typeName].decode(encoded)
	if value.IsNull() {
		return nil
	}
	for name, attribute := range value.AsValueMap() {
		if !attribute.IsWhollyKnown() {
			names = append(names, name+"?")
		} else if !attribute.IsNull() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// outlineOfPrivate names the fields of each entry of a private state.
func outlineOfPrivate(private []byte) (names []string) {
	var entries map[string][]byte
	_ = json.Unmarshal(private, &entries) // It may be empty.
	for key, entry := range entries {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(entry, &fields)
		names = append(names, fmt.Sprint(key, slices.Sorted(maps.Keys(fields))))
	}
	slices.Sort(names)
	return names
}

// ConfigureProvider starts a server.
func (r *Recorder) ConfigureProvider(ctx context.Context, req *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	r.mu.Lock()
	r.configured = r.newServer()
	r.mu.Unlock()
	return r.note(started).ConfigureProvider(ctx, req)
}

// ImportResourceState is noted.
func (r *Recorder) ImportResourceState(ctx context.Context, req *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	return r.note("import %s", req.TypeName).ImportResourceState(ctx, req)
}

// ReadResource is noted.
func (r *Recorder) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	return r.note("read %s %s private %s", req.TypeName, r.outline(req.TypeName, req.CurrentState), outlineOfPrivate(req.Private)).ReadResource(ctx, req)
}

// PlanResourceChange is noted.
func (r *Recorder) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	prior := r.outline(req.TypeName, req.PriorState)
	proposed := r.outline(req.TypeName, req.ProposedNewState)
	return r.note("plan %s %s to %s private %s", req.TypeName, prior, proposed, outlineOfPrivate(req.PriorPrivate)).PlanResourceChange(ctx, req)
}

// ApplyResourceChange is noted.
func (r *Recorder) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	prior := r.outline(req.TypeName, req.PriorState)
	planned := r.outline(req.TypeName, req.PlannedState)
	return r.note("apply %s %s to %s private %s", req.TypeName, prior, planned, outlineOfPrivate(req.PlannedPrivate)).ApplyResourceChange(ctx, req)
}

// Serve serves a real CLI until ctx ends, and returns the entry of its environment that leads it here.
func (r *Recorder) Serve(ctx context.Context, source string) (environment string, err error) {
	listening := make(chan *plugin.ReattachConfig)
	failed := make(chan error, 1)
	go func() {
		failed <- tf6server.Serve(source, func() tfprotov6.ProviderServer { return r },
			tf6server.WithDebug(ctx, listening, make(chan struct{})), tf6server.WithGoPluginLogger(hclog.NewNullLogger()),
			tf6server.WithoutLogStderrOverride())
	}()
	select {
	case err := <-failed:
		return "", err
	case at := <-listening:
		const format = `TF_REATTACH_PROVIDERS={%q: {"Protocol": "grpc", "ProtocolVersion": 6, "Pid": %d, "Test": true, "Addr": {"Network": %q, "String": %q}}}`
		return fmt.Sprintf(format, source, at.Pid, at.Addr.Network(), at.Addr.String()), nil
	}
}
