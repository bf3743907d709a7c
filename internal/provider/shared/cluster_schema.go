package shared

import (
	"context"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/drift"
)

const OwnCluster = "The cluster to use. It replaces the provider's whole."

func ClusterAttribute(description string) schema.Attribute {
	return OptionalObject(description, withOldNames(Attributes{
		"kubeconfig_path":    OptionalString("Path of a kubeconfig."),
		"config_paths":       OptionalStrings("Paths of kubeconfigs, merged as kubectl merges them."),
		"kubeconfig":         SensitiveString("Text of a kubeconfig."),
		"context":            OptionalString("Context in the kubeconfig. Default: its current one."),
		"in_cluster":         OptionalBool("Use the pod's service account."),
		"host":               OptionalString("URL of the API server."),
		"ca_certificate":     OptionalString("CA of `host`, as PEM or base64 of PEM."),
		"token":              SensitiveString("Bearer token for `host`."),
		"client_certificate": OptionalString("Client certificate for `host`, as PEM or base64 of PEM."),
		"client_key":         SensitiveString("Key of `client_certificate`."),
		"exec":               ExecAttribute(),
		"proxy_url":          SensitiveString("An `http`, `https` or `socks5` proxy to the API server. Default: `HTTPS_PROXY`."),
		"tls_server_name":    OptionalString("The name to ask for and to expect in the server's certificate."),
		"insecure":           OptionalBool("Do not check the server's certificate."),
		"eks": OptionalObject("An EKS cluster. Endpoint and CA come from EKS unless `host` is set. Tokens are signed in process and renewed.", Attributes{
			"name":     RequiredString("Name of the cluster."),
			"region":   OptionalString("Its region. Default: the provider's."),
			"role_arn": OptionalString("Role to assume for it."),
		}),
		"secret": OptionalObject("A kubeconfig in a Secret of the provider's cluster.", Attributes{
			"name":      RequiredString("Name of the Secret."),
			"namespace": OptionalString("Its namespace. Default: `default`."),
			"key":       OptionalString("Its key. Default: `value`."),
			"trusted": OptionalBool("Lets the kubeconfig run programs, read the runner's files and skip the check of the server's certificate. " +
				"Default: `false`, unless `CAPT_TRUST_KUBECONFIG_SECRETS` is `true`."),
		}),
	}), isOneWayIn{})
}

func ExecAttribute() schema.Attribute {
	return OptionalObject("A credential plugin.", Attributes{
		"command":     RequiredString("Program to run. A relative path such as `./token.sh` starts at the working folder."),
		"args":        OptionalStrings("Its arguments."),
		"env":         schema.MapAttribute{Optional: true, Sensitive: true, ElementType: types.StringType, Description: "More environment variables for it."},
		"api_version": OptionalString("API of its answer. Default: `client.authentication.k8s.io/v1beta1`."),
	})
}

type isOneWayIn struct{}

func (isOneWayIn) Description(context.Context) string { return "exactly one way into a cluster" }

func (v isOneWayIn) MarkdownDescription(ctx context.Context) string { return v.Description(ctx) }

func (isOneWayIn) ValidateObject(ctx context.Context, req validator.ObjectRequest, resp *validator.ObjectResponse) {
	if access := Object[kube.Access](NewDecoder(ctx, &resp.Diagnostics), req.ConfigValue); access != nil && IsKnown(ctx, req.ConfigValue) {
		Report(&resp.Diagnostics, "", access.Validate(req.Path.String()))
	}
}

// AboutDrift describes the usual `drift`.
const AboutDrift = "What to do about objects that were changed or deleted in the cluster."

func DriftAttribute(description string) schema.Attribute {
	isPointer := stringvalidator.RegexMatches(regexp.MustCompile(`^(/[^/]+)+$`), "must be a JSON pointer such as /spec/replicas")
	return OptionalObject(description, Attributes{
		"mode": OptionalString("`correct` (default), `warn` or `off`.", OneOf(drift.Correct, drift.Warn, drift.Off)),
		"ignore": OptionalObjects("What does not count as drift.", Attributes{
			"kind": OptionalString("Kind of the objects. Default: any."),
			"name": OptionalString("Name of the objects. Default: any."),
			"paths": schema.ListAttribute{
				Optional: true, ElementType: types.StringType, Validators: []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(isPointer)},
				Description: "JSON pointers, such as `/spec/replicas`. Write a `/` in a key as `~1`. Default: the whole object.",
			},
		}),
	})
}

// DriftPolicy decodes a `drift`.
func DriftPolicy(d Decoder, value types.Object) drift.Policy {
	return OrZero(Object[drift.Policy](d, value))
}

// DriftValue encodes a `drift`, with null for what is empty.
func DriftValue(d Decoder, policy drift.Policy) types.Object {
	type rule struct {
		Kind  types.String `tfsdk:"kind"`
		Name  types.String `tfsdk:"name"`
		Paths []string     `tfsdk:"paths"`
	}
	drift := struct {
		Mode   string `tfsdk:"mode"`
		Ignore []rule `tfsdk:"ignore"`
	}{Mode: policy.Mode}
	for _, ignore := range policy.Ignore {
		drift.Ignore = append(drift.Ignore, rule{NullIfEmpty(ignore.Kind), NullIfEmpty(ignore.Name), ignore.Paths})
	}
	value, diags := types.ObjectValueFrom(d.Ctx, DriftAttribute("").GetType().(types.ObjectType).AttrTypes, drift)
	d.Add(diags)
	return value
}

var refType = types.ObjectType{AttrTypes: map[string]attr.Type{
	"api_version": types.StringType, "kind": types.StringType, "namespace": types.StringType, "name": types.StringType,
}}

func ObjectsAttribute() schema.Attribute {
	return schema.ListAttribute{Computed: true, ElementType: refType, Description: "The objects that this resource has put in the cluster."}
}

// UnknownRefs is an `objects` that only the apply will know.
func UnknownRefs() types.List { return types.ListUnknown(refType) }

// NullRefs is an `objects` that is not listed.
func NullRefs() types.List { return types.ListNull(refType) }

// RefList and RefsIn avoid the framework's reflection, which would dominate an empty plan.
func RefList(refs []kube.Ref) types.List { return RefListWithout(refs, nil) }

// RefListWithout is RefList with the namespaces of some objects unknown.
func RefListWithout(refs []kube.Ref, namespaces map[kube.Ref]bool) types.List {
	items := make([]attr.Value, len(refs))
	for i, ref := range refs {
		namespace := types.StringValue(ref.Namespace)
		if namespaces[ref] {
			namespace = types.StringUnknown()
		}
		items[i] = types.ObjectValueMust(refType.AttrTypes, map[string]attr.Value{
			"api_version": types.StringValue(ref.APIVersion), "kind": types.StringValue(ref.Kind),
			"namespace": namespace, "name": types.StringValue(ref.Name),
		})
	}
	return types.ListValueMust(refType, items)
}

func RefsIn(list types.List) (refs []kube.Ref) {
	for _, item := range list.Elements() {
		fields := item.(types.Object).Attributes()
		text := func(name string) string { return fields[name].(types.String).ValueString() }
		refs = append(refs, kube.Ref{APIVersion: text("api_version"), Kind: text("kind"), Namespace: text("namespace"), Name: text("name")})
	}
	return refs
}
