// Package lookup is capt_object and capt_objects.
package lookup

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/objects/readiness"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Object is the data source capt_object, and EphemeralObject the ephemeral resource.
type (
	Object          struct{ *shared.Services }
	EphemeralObject struct{ *shared.Services }
)

type objectModel struct {
	shared.LookupModel
	APIVersion   types.String  `tfsdk:"api_version"`
	Kind         types.String  `tfsdk:"kind"`
	WaitFor      types.List    `tfsdk:"wait_for"`
	Object       types.Dynamic `tfsdk:"object"`
	SecretData   types.Map     `tfsdk:"secret_data"`
	SecretBase64 types.Map     `tfsdk:"secret_data_base64"`
}

func objectAttributes() shared.Attributes {
	secret := func(description string) schema.Attribute {
		return schema.MapAttribute{Computed: true, Sensitive: true, ElementType: types.StringType, Description: description}
	}
	return shared.Attributes{
		"api_version":        shared.RequiredString("Such as `apps/v1`.", isAPIVersion),
		"kind":               shared.RequiredString("Such as `Deployment`.", isKind),
		"namespace":          shared.OptionalString("Its namespace, if the kind has any. Default: `default`.", shared.IsNamespace),
		"wait_for":           shared.WaitForAttribute(false),
		"found":              shared.ComputedBool("Whether the object exists."),
		"object":             schema.DynamicAttribute{Computed: true, Description: "The object, typed as the server sent it. A Secret lacks its data and its last-applied annotation."},
		"secret_data":        secret("A Secret's data, decoded, but for the entries that are not text."),
		"secret_data_base64": secret("All of a Secret's data, in base64."),
	}
}

func (Object) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "capt_object"
}

func (EphemeralObject) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "capt_object"
}

func (Object) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Description = "One Kubernetes object of any kind. It waits until the object exists and meets `wait_for`. " +
		"With `optional`, it does not wait for one that is missing, and a `wait_for` that times out is a warning."
	resp.Schema.Attributes = shared.LookupAttributes(objectAttributes())
}

func (EphemeralObject) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema.Description = "The data source `capt_object`, kept out of plan and state. Needs Terraform 1.10."
	resp.Schema.Attributes = map[string]ephemeralschema.Attribute{}
	for name, attribute := range shared.LookupAttributes(objectAttributes()) {
		resp.Schema.Attributes[name] = attribute
	}
}

func (o Object) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[objectModel](d, req.Config)
	m.read(d, o.Services)
	if d.OK() {
		shared.SetState(d, &resp.State, m)
	}
}

func (o EphemeralObject) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[objectModel](d, req.Config)
	m.read(d, o.Services)
	if d.OK() {
		shared.SetState(d, (*tfsdk.State)(&resp.Result), m)
	}
}

func (m *objectModel) read(d shared.Decoder, services *shared.Services) {
	ref := kube.Ref{APIVersion: m.APIVersion.ValueString(), Kind: m.Kind.ValueString(), Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString()}
	expected := shared.Expectations(d, m.WaitFor)
	var live *kube.Object
	services.Look(d, m.LookupModel, "", func(cluster *kube.Cluster) (err error) {
		if err := expected.CheckAgainst([]kube.Ref{ref}); err != nil {
			return err
		}
		live, err = m.await(d.Ctx, cluster, ref, expected)
		if errors.Is(err, kube.ErrTimeout) && live != nil && m.Optional.ValueBool() {
			shared.Warn(d.Diags, "", err.Error())
			return nil
		}
		return err
	})
	m.setFound(d.Ctx, live)
}

func (m *objectModel) await(ctx context.Context, cluster *kube.Cluster, ref kube.Ref, expected readiness.Expectations) (live *kube.Object, err error) {
	err = kube.Poll(ctx, m.Limit(), func(ctx context.Context) (pending string, err error) {
		live = nil
		named := kube.NewObject(ref, nil)
		served, err := cluster.Serves(ctx, ref)
		err = cmp.Or(err, cluster.Place(ctx, "default", named))
		if served && err == nil {
			live, err = cluster.Get(ctx, kube.RefOf(named))
		}
		switch {
		case err != nil, live == nil && m.Optional.ValueBool():
			return "", err
		case !served:
			return unserved(ref), nil
		case live == nil:
			return kube.RefOf(named).String() + " does not exist; check the name, or set optional = true", nil
		case kube.HasFailed(live) && expected.UnmetBy(live) != "" && !m.Optional.ValueBool():
			return "", cluster.Failure(ctx, live)
		}
		return expected.UnmetBy(live), nil
	})
	return live, err
}

func unserved(ref kube.Ref) string {
	return fmt.Sprintf("the cluster serves no %s in %s; check api_version and kind, or set optional = true", ref.Kind, ref.APIVersion)
}

func (m *objectModel) setFound(ctx context.Context, live *kube.Object) {
	m.Found = types.BoolValue(live != nil)
	m.Object = types.DynamicNull()
	m.SecretData = types.MapNull(types.StringType)
	m.SecretBase64 = types.MapNull(types.StringType)
	if live == nil {
		return
	}
	m.Object = types.DynamicValue(valueOf(ctx, live))
	if !kube.IsSecret(live) {
		return
	}
	texts := map[string]attr.Value{}
	encoded := map[string]attr.Value{}
	for key, content := range kube.DataOf(live) {
		encoded[key] = types.StringValue(base64.StdEncoding.EncodeToString([]byte(content)))
		if utf8.ValidString(content) {
			texts[key] = types.StringValue(content)
		}
	}
	m.SecretData = types.MapValueMust(types.StringType, texts)
	m.SecretBase64 = types.MapValueMust(types.StringType, encoded)
}

func valueOf(ctx context.Context, object *kube.Object) attr.Value {
	return shared.TerraformValue(ctx, ownership.WithoutSecretData(object).Object)
}
