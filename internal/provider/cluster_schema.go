package provider

import (
	"context"
	"maps"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

const ownCluster = "The cluster to use. It replaces the provider's whole."

func clusterAttribute(description string) schema.Attribute {
	return optionalObject(description, attributes{
		"kubeconfig_path":    optionalString("Path of a kubeconfig."),
		"kubeconfig":         sensitiveString("Text of a kubeconfig."),
		"context":            optionalString("Context in the kubeconfig. Default: its current one."),
		"in_cluster":         optionalBool("Use the pod's service account."),
		"host":               optionalString("URL of the API server."),
		"ca_certificate":     optionalString("CA of `host`, as PEM or base64 of PEM."),
		"token":              sensitiveString("Bearer token for `host`."),
		"client_certificate": optionalString("Client certificate for `host`, as PEM or base64 of PEM."),
		"client_key":         sensitiveString("Key of `client_certificate`."),
		"exec":               execAttribute(),
		"eks": optionalObject("An EKS cluster. Endpoint and CA come from EKS unless `host` is set. Tokens are signed in process and renewed.", attributes{
			"name":     requiredString("Name of the cluster."),
			"region":   optionalString("Its region. Default: the provider's."),
			"role_arn": optionalString("Role to assume for it."),
		}),
		"secret": optionalObject("A kubeconfig in a Secret of the provider's cluster.", attributes{
			"name":      requiredString("Name of the Secret."),
			"namespace": optionalString("Its namespace. Default: `default`."),
			"key":       optionalString("Its key. Default: `value`."),
		}),
	}, isOneWayIn{})
}

func execAttribute() schema.Attribute {
	return optionalObject("A credential plugin.", attributes{
		"command":     requiredString("Program to run."),
		"args":        optionalStrings("Its arguments."),
		"env":         schema.MapAttribute{Optional: true, Sensitive: true, ElementType: types.StringType, Description: "More environment variables for it."},
		"api_version": optionalString("API of its answer. Default: `client.authentication.k8s.io/v1beta1`."),
	})
}

type isOneWayIn struct{}

func (isOneWayIn) Description(context.Context) string { return "exactly one way into a cluster" }

func (v isOneWayIn) MarkdownDescription(ctx context.Context) string { return v.Description(ctx) }

func (isOneWayIn) ValidateObject(ctx context.Context, req validator.ObjectRequest, resp *validator.ObjectResponse) {
	if access := object[kube.Access](decoder{ctx, &resp.Diagnostics}, req.ConfigValue); access != nil && isKnown(ctx, req.ConfigValue) {
		report(&resp.Diagnostics, "", access.Validate(req.Path.String()))
	}
}

// Deletion policies.
const (
	policyDelete  = "delete"
	policyAbandon = "abandon"
	policyProtect = "protect"
)

// lifecycleModel is what every resource that writes to a cluster has.
type lifecycleModel struct {
	ID             types.String `tfsdk:"id"`
	DeletionPolicy types.String `tfsdk:"deletion_policy"`
	Forget         types.Bool   `tfsdk:"forget_if_unreachable"`
	OutOfSync      types.List   `tfsdk:"out_of_sync"`
}

func withLifecycle(id string, groups ...attributes) attributes {
	all := attributes{
		"id": computedString(id),
		"deletion_policy": stringOr(policyDelete, "What a destroy does: `delete`, `abandon` (forget it and leave it running) or `protect` (refuse). "+
			"A destroy uses the value that was last applied.", oneOf(policyDelete, policyAbandon, policyProtect)),
		"forget_if_unreachable": boolOr(false, "Makes a cluster that does not answer a warning: a refresh keeps the state, and a destroy drops it. "+
			"`CAPT_FORGET_IF_UNREACHABLE=true` does the same."),
		"out_of_sync": computedStrings("What the last refresh found wrong and the next apply repairs. It names objects and fields, never values."),
	}
	for _, group := range groups {
		maps.Copy(all, group)
	}
	return all
}

func driftAttribute() schema.Attribute {
	isPointer := stringvalidator.RegexMatches(regexp.MustCompile(`^(/[^/]+)+$`), "must be a JSON pointer such as /spec/replicas")
	return optionalObject("What to do about objects that were changed or deleted in the cluster.", attributes{
		"mode": optionalString("`correct` (default), `warn` or `off`.", oneOf(kube.DriftCorrect, kube.DriftWarn, kube.DriftOff)),
		"ignore": optionalObjects("What does not count as drift.", attributes{
			"kind": optionalString("Kind of the objects. Default: any."),
			"name": optionalString("Name of the objects. Default: any."),
			"paths": schema.ListAttribute{
				Optional: true, ElementType: types.StringType, Validators: []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(isPointer)},
				Description: "JSON pointers, such as `/spec/replicas`. Write a `/` in a key as `~1`. Default: the whole object.",
			},
		}),
	})
}

var refType = types.ObjectType{AttrTypes: map[string]attr.Type{
	"api_version": types.StringType, "kind": types.StringType, "namespace": types.StringType, "name": types.StringType,
}}

func objectsAttribute() schema.Attribute {
	return schema.ListAttribute{Computed: true, ElementType: refType, Description: "The objects that this resource has put in the cluster."}
}

// refList and refsIn avoid the framework's reflection, which would dominate an empty plan.
func refList(refs []kube.Ref) types.List {
	items := make([]attr.Value, len(refs))
	for i, ref := range refs {
		items[i] = types.ObjectValueMust(refType.AttrTypes, map[string]attr.Value{
			"api_version": types.StringValue(ref.APIVersion), "kind": types.StringValue(ref.Kind),
			"namespace": types.StringValue(ref.Namespace), "name": types.StringValue(ref.Name),
		})
	}
	return types.ListValueMust(refType, items)
}

func refsIn(list types.List) (refs []kube.Ref) {
	for _, item := range list.Elements() {
		fields := item.(types.Object).Attributes()
		text := func(name string) string { return fields[name].(types.String).ValueString() }
		refs = append(refs, kube.Ref{APIVersion: text("api_version"), Kind: text("kind"), Namespace: text("namespace"), Name: text("name")})
	}
	return refs
}
