package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/provider/dns"
	"github.com/capt-project/terraform-provider-capt/internal/provider/helm"
	"github.com/capt-project/terraform-provider-capt/internal/provider/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

// counted counts the calls that get past the fast paths.
type counted struct {
	tfprotov6.ProviderServer
	calls int
	// validated is the configuration of the last call to validate one.
	validated *tfprotov6.DynamicValue
}

func (c *counted) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	c.calls++
	return c.ProviderServer.PlanResourceChange(ctx, req)
}

func (c *counted) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	c.calls++
	return c.ProviderServer.ReadResource(ctx, req)
}

func (c *counted) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	c.calls++
	c.validated = req.Config
	return c.ProviderServer.ValidateResourceConfig(ctx, req)
}

func (c *counted) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	c.calls++
	return c.ProviderServer.UpgradeResourceState(ctx, req)
}

// pair is two configured providers, with and without the fast paths.
type pair struct {
	*testing.T
	plain, fast tfprotov6.ProviderServer
	behindFast  *counted
	typeName    string
	valueType   tftypes.Type
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// alone gives a provider a cache folder of its own. It would not print a change set that another has printed.
func alone(t *testing.T) shared.Surroundings {
	surroundings := shared.OfThisProcess()
	surroundings.CacheFolder = t.TempDir()
	return surroundings
}

func newPair(t *testing.T, typeName string) *pair {
	plain, _ := newFramework("test", alone(t))
	framework, services := newFramework("test", alone(t))
	p := &pair{T: t, plain: plain, behindFast: &counted{ProviderServer: framework}, typeName: typeName}
	p.fast = withFastPaths(p.behindFast, services)
	for _, server := range []tfprotov6.ProviderServer{p.plain, p.fast} {
		schemas := must(server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{}))
		p.valueType = schemas.Provider.ValueType()
		must(server.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{Config: p.encode(`{"dns": {"route53": {}}}`)}))
		p.valueType = schemas.ResourceSchemas[typeName].ValueType()
	}
	return p
}

// merged lays JSON objects over one another.
func merged(objects ...string) []byte {
	all := map[string]json.RawMessage{}
	for _, object := range objects {
		var more map[string]json.RawMessage
		must(0, json.Unmarshal([]byte(object), &more))
		maps.Copy(all, more)
	}
	return must(json.Marshal(all))
}

func (p *pair) encode(objects ...string) *tfprotov6.DynamicValue {
	return new(must(tfprotov6.NewDynamicValue(p.valueType, must(tfprotov6.RawState{JSON: merged(objects...)}.Unmarshal(p.valueType)))))
}

// answer is a response without what is new in every call.
type answer struct {
	state, private string
	diagnostics    []*tfprotov6.Diagnostic
	replace        int
}

func (p *pair) answer(state *tfprotov6.DynamicValue, private []byte, diagnostics []*tfprotov6.Diagnostic) answer {
	a := answer{diagnostics: append([]*tfprotov6.Diagnostic{}, diagnostics...)}
	// The framework walks attributes in the order of a map.
	slices.SortFunc(a.diagnostics, func(x, y *tfprotov6.Diagnostic) int { return strings.Compare(x.Detail, y.Detail) })
	if state != nil {
		a.state = must(state.Unmarshal(p.valueType)).String()
	}
	var keys map[string][]byte
	if json.Unmarshal(private, &keys) == nil {
		a.private = fmt.Sprint(string(keys["capt"]), len(keys))
	}
	return a
}

// agree makes a call to both, and tells whether the fast path answered it.
func (p *pair) agree(what string, call func(tfprotov6.ProviderServer) answer) (wasFast bool) {
	before := p.behindFast.calls
	if plain, fast := call(p.plain), call(p.fast); !reflect.DeepEqual(plain, fast) {
		p.Errorf("%s:\nthe framework: %+v\nthe fast path: %+v", what, plain, fast)
	}
	return p.behindFast.calls == before
}

type variant struct{ config, state, private string }

// exercise returns a letter for each call that the fast path answered: Upgrade, Validate, Read, and Plan twice.
func (p *pair) exercise(valid string, base, v variant) (fast string) {
	ctx := p.Context()
	config := p.encode(base.config, v.config)
	state := p.encode(base.state, base.config, v.state)
	private := must(json.Marshal(map[string][]byte{"capt": merged(base.private, v.private)}))
	note := func(letter string, call func(tfprotov6.ProviderServer) answer) {
		if p.agree(fmt.Sprint(letter, v), call) {
			fast += letter
		}
	}
	note("U", func(s tfprotov6.ProviderServer) answer {
		raw := &tfprotov6.RawState{JSON: merged(base.state, base.config, v.state)}
		resp := must(s.UpgradeResourceState(ctx, &tfprotov6.UpgradeResourceStateRequest{TypeName: p.typeName, RawState: raw}))
		return p.answer(resp.UpgradedState, nil, resp.Diagnostics)
	})
	must(p.fast.ValidateResourceConfig(ctx, &tfprotov6.ValidateResourceConfigRequest{TypeName: p.typeName, Config: p.encode(valid)}))
	note("V", func(s tfprotov6.ProviderServer) answer {
		return p.answer(nil, nil, must(s.ValidateResourceConfig(ctx, &tfprotov6.ValidateResourceConfigRequest{TypeName: p.typeName, Config: config})).Diagnostics)
	})
	note("R", func(s tfprotov6.ProviderServer) answer {
		resp := must(s.ReadResource(ctx, &tfprotov6.ReadResourceRequest{TypeName: p.typeName, CurrentState: state, Private: private}))
		return p.answer(resp.NewState, resp.Private, resp.Diagnostics)
	})
	// The second plan is that of another resource with the same configuration.
	for range 2 {
		note("P", func(s tfprotov6.ProviderServer) answer {
			resp := must(s.PlanResourceChange(ctx, &tfprotov6.PlanResourceChangeRequest{
				TypeName: p.typeName, Config: config, PriorState: state, PriorPrivate: private, ProposedNewState: p.encode(base.state, v.state, base.config, v.config),
			}))
			a := p.answer(resp.PlannedState, resp.PlannedPrivate, resp.Diagnostics)
			a.replace = len(resp.RequiresReplace)
			return a
		})
	}
	return fast
}

func checkVariants(t *testing.T, typeName string, base variant, variants map[variant]string) {
	for v, want := range variants {
		filled := variant{config: "{" + v.config + "}", state: "{" + v.state + "}", private: "{" + v.private + "}"}
		if got := newPair(t, typeName).exercise(base.config, base, filled); got != want {
			t.Errorf("%+v: the fast path answered %q, want %q", v, got, want)
		}
	}
}

func TestFastPathAnswersForAReleaseAsTheFrameworkDoes(t *testing.T) {
	t.Setenv("TF_DATA_DIR", t.TempDir())
	t.Setenv("KUBE_CONFIG_PATH", "")
	p := newPair(t, helm.TypeName)
	imported := must(p.plain.ImportResourceState(t.Context(), &tfprotov6.ImportResourceStateRequest{TypeName: helm.TypeName, ID: "default/app"}))
	var defaults map[string]tftypes.Value
	must(0, must(imported.ImportedResources[0].State.Unmarshal(p.valueType)).As(&defaults))
	state := `{"status": "deployed", "out_of_sync": [], "objects": [], "holder_id": "us", "timeout": 300, "max_history": 0, "deletion_policy": "delete", "id": "default/app", "namespace": "default"`
	for name, value := range defaults {
		if flag := false; value.Type().Is(tftypes.Bool) && !value.IsNull() && value.As(&flag) == nil {
			state += fmt.Sprintf(", %q: %t", name, flag)
		}
	}
	base := variant{config: `{"name": "app", "chart": "./missing", "version": "1.0.0"}`, state: state + "}", private: `{"applied": true}`}
	checkVariants(t, helm.TypeName, base, map[variant]string{
		{}:                                    "UVP",
		{state: `"holder_id": null`}:          "UVP",
		{state: `"out_of_sync": ["drifted"]`}: "UV",
		{state: `"unfinished": true`}:         "UV",
		{state: `"wait": false`}:              "UV",
		{state: `"chart_digest": "earlier"`}:  "UV",
		{private: `"applied": false`}:         "UVR",
		{private: `"rejected": true`}:         "UV",
		{config: `"name": "other"`}:           "UV",
		{config: `"name": "Not Valid"`}:       "U",
		{config: `"timeout": -1`}:             "U",
	})
}

func TestFastPathAnswersForManifestsAsTheFrameworkDoes(t *testing.T) {
	t.Setenv("TF_DATA_DIR", t.TempDir())
	t.Setenv("KUBE_CONFIG_PATH", "")
	checkVariants(t, manifests.TypeName, variant{
		config: `{"yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"}`,
		state: `{"id": "a", "holder_id": "us", "out_of_sync": [], "objects": [{"api_version": "v1", "kind": "ConfigMap", "namespace": "default", "name": "a"}],
			"wait": true, "timeout": 300, "take_ownership": false, "defer_unserved": false, "foreground_deletion": false, "deletion_policy": "delete", "forget_if_unreachable": false}`,
		private: `{"applied": true}`,
	}, map[variant]string{
		{}:                                    "UVP",
		{state: `"out_of_sync": ["drifted"]`}: "UV",
		{state: `"wait": false`}:              "UV",
		{config: `"yaml": "{apiVersion: v1, kind: Secret, metadata: {name: b}}"`}: "UV",
		{config: `"drift": {"mode": "off"}`}:                                      "U",
	})
}

func TestFastPathAnswersForTheOtherTypesInAClusterAsTheFrameworkDoes(t *testing.T) {
	t.Setenv("TF_DATA_DIR", t.TempDir())
	t.Setenv("KUBE_CONFIG_PATH", "")
	const common = `"id": "a", "holder_id": "us", "out_of_sync": [], "deletion_policy": "delete", "forget_if_unreachable": false`
	const waits = `"wait": true, "timeout": 300, "take_ownership": false`
	for typeName, c := range map[string]struct{ config, state, edit string }{
		"capt_object": {`"api_version": "v1", "kind": "ConfigMap", "name": "a"`, waits + `, "foreground_deletion": false`, `"name": "b"`},
		"capt_patch": {
			`"yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}"`, `"timeout": 300`,
			`"yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: c}}"`,
		},
		"capt_flux_addon": {
			`"name": "a", "chart": {"repository": "https://charts.invalid", "name": "a"}`,
			waits + `, "namespace": "flux-system", "interval": "10m", "suspend": false, "objects": []`, `"name": "b"`,
		},
		"capt_kubeconfig": {
			`"cluster_name": "a", "endpoint": "https://a.invalid", "auth": {"token": "first"}`, `"kubeconfig": "text"`, `"cluster_name": "b"`,
		},
	} {
		t.Run(typeName, func(t *testing.T) {
			base := variant{config: "{" + c.config + "}", state: "{" + common + ", " + c.state + "}", private: `{"applied": true, "ca_looked_up": true}`}
			for v, isFast := range map[variant]bool{
				{"{}", "{}", "{}"}:                           true,
				{"{}", `{"out_of_sync": ["drifted"]}`, "{}"}: false,
				{"{}", `{"unfinished": true}`, "{}"}:         false,
				{"{" + c.edit + "}", "{}", "{}"}:             false,
			} {
				if got := newPair(t, typeName).exercise(base.config, base, v); strings.Contains(got, "P") != isFast {
					t.Errorf("%+v: the fast path answered %q", v, got)
				}
			}
		})
	}
}

// newZone points the providers at a Route 53 that has example.test, and returns the claim on a set in that.
func newZone(t *testing.T) (claim string) {
	aws := awsfake.New()
	server := httptest.NewServer(aws)
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"TF_DATA_DIR": t.TempDir(), "AWS_ENDPOINT_URL": server.URL, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": awsfake.AccessKey, "AWS_SECRET_ACCESS_KEY": awsfake.SecretKey,
	} {
		t.Setenv(name, value)
	}
	return fmt.Sprintf(`{"zone": {"backend": "route53", "id": %q, "name": "example.test"}, "key": {"name": "a.example.test", "type": "A"}}`, aws.Route53.AddZone("example.test", false))
}

func TestFastPathAnswersForARecordSetAsTheFrameworkDoes(t *testing.T) {
	checkVariants(t, dns.TypeName, variant{
		config: `{"fqdn": "a.example.test", "type": "A", "rdata": []}`,
		state: `{"id": "a.example.test/A", "zone": "example.test", "status": "applied", "message": "", "changes": [],
			"ttl": 0, "strict": false, "dry_run": false, "on_conflict": "replace"}`,
		private: `{"claims": [` + newZone(t) + `]}`,
	}, map[variant]string{
		{}:                                       "UVRPP",
		{config: `"deletion_policy": "protect"`}: "UR",
		{state: `"status": "pending"`}:           "UV",
		{state: `"ttl": 60`}:                     "UVR",
		{state: `"rdata": ["192.0.2.1"]`}:        "UV",
		{config: `"rdata": ["192.0.2.1"]`}:       "UVR",
		{config: `"rdata": ["no address"]`}:      "UR",
		{config: `"on_conflict": "other"`}:       "UR",
		{config: `"rdata": null, "alias": {"name": "b.example.test", "zone_id": "Z1"}`}: "UR",
	})
}

func TestFastPathAnswersForRecordsAsTheFrameworkDoes(t *testing.T) {
	records := func(content string) string {
		return `"records": {"a": {"fqdn": "a.example.test", "type": "A", ` + content + `}}`
	}
	checkVariants(t, dns.RecordsTypeName, variant{
		config: "{" + records(`"rdata": []`) + "}",
		state: `{"id": "a", "status": "applied", "changes": [], "strict": false, "dry_run": false, "on_conflict": "replace",
			"results": {"a": {"zone": "example.test", "status": "applied", "message": "", "changes": []}}}`,
		private: `{"sets": {"a": [` + newZone(t) + `]}}`,
	}, map[variant]string{
		{}:                                "UVRPP",
		{state: `"status": "pending"`}:    "UV",
		{state: `"on_conflict": "merge"`}: "UVR",
		{state: records(`"rdata": ["192.0.2.1"]`)}:                                "UV",
		{config: `"records": {}`}:                                                 "UR",
		{config: records(`"alias": {"name": "b.example.test", "zone_id": "Z1"}`)}: "UR",
	})
}

func TestFastPathFindsOneBadEntryAmongManyThatAreAlike(t *testing.T) {
	const good = `{"fqdn": "%s.example.test", "type": "A", "rdata": ["192.0.2.1"], "ttl": 60}`
	for entry, isValid := range map[string]bool{
		fmt.Sprintf(good, "other"):                                                    true,
		`{"fqdn": "z.example.test", "type": "A", "rdata": []}`:                        true,
		fmt.Sprintf(good, "r7"):                                                       true,
		`{"fqdn": "r7.example.test", "type": "A", "rdata": ["192.0.2.2"], "ttl": 60}`: false,
		`null`: false,
		`{"type": "A", "rdata": ["192.0.2.1"], "ttl": 60}`:                             false,
		`{"fqdn": "z.example.test", "type": "A", "rdata": ["192.0.2.1"], "ttl": -1}`:   false,
		`{"fqdn": "z.example.test", "type": "A", "rdata": ["no address"], "ttl": 60}`:  false,
		`{"fqdn": "z.example.test", "type": "A", "alias": {"name": "b.example.test"}}`: false,
	} {
		p := newPair(t, dns.RecordsTypeName)
		entries := `"z": ` + entry
		for i := range 20 {
			entries += fmt.Sprintf(`, "r%d": `+good, i, fmt.Sprint("r", i))
		}
		request := &tfprotov6.ValidateResourceConfigRequest{TypeName: p.typeName, Config: p.encode(`{"records": {` + entries + `}}`)}
		p.agree(entry, func(s tfprotov6.ProviderServer) answer {
			said := must(s.ValidateResourceConfig(t.Context(), request)).Diagnostics
			if (len(said) == 0) != isValid {
				t.Errorf("%s gave %v", entry, said)
			}
			return p.answer(nil, nil, said)
		})
		if sawAll := p.behindFast.validated == request.Config; sawAll == isValid {
			t.Errorf("%s: the framework saw all entries: %t", entry, sawAll)
		}
	}
}
