// Package object is the resource capt_object.
package object

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/provider/lifecycle"
	"github.com/capt-project/terraform-provider-capt/internal/provider/plain"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

type model struct {
	lifecycle.Common
	plain.Handling
	contentModel
	// SecretDataWO and SecretBase64WO are only ever in the configuration.
	SecretBase64WO types.Map    `tfsdk:"secret_data_base64_wo"`
	SecretDataWO   types.Map    `tfsdk:"secret_data_wo"`
	WOKeys         types.List   `tfsdk:"secret_data_wo_keys"`
	UID            types.String `tfsdk:"uid"`
	Exported       types.Map    `tfsdk:"exported"`
}

// contentModel is what calls for work in the cluster when it changes.
type contentModel struct {
	nameModel
	Labels       types.Map     `tfsdk:"labels"`
	Annotations  types.Map     `tfsdk:"annotations"`
	Body         types.Dynamic `tfsdk:"body"`
	SecretData   types.Map     `tfsdk:"secret_data"`
	SecretBase64 types.Map     `tfsdk:"secret_data_base64"`
	WORevision   types.Int64   `tfsdk:"secret_data_wo_revision"`
	WaitFor      types.List    `tfsdk:"wait_for"`
	Exports      types.Map     `tfsdk:"exports"`
	Cluster      types.Object  `tfsdk:"cluster"`
	Drift        types.Object  `tfsdk:"drift"`
}

// nameModel has nothing computed, so that what refers to it is known whenever the configuration is.
type nameModel struct {
	APIVersion types.String `tfsdk:"api_version"`
	Kind       types.String `tfsdk:"kind"`
	Name       types.String `tfsdk:"name"`
	Namespace  types.String `tfsdk:"namespace"`
}

// record is empty: the attributes hold all that the resource knows.
type record struct{}

func (resourceType) Describe() lifecycle.Description {
	secretMap := func(description string) schema.MapAttribute {
		return schema.MapAttribute{Optional: true, Sensitive: true, ElementType: types.StringType, Description: description}
	}
	writeOnly := func(description string) schema.MapAttribute {
		attribute := secretMap(description)
		attribute.WriteOnly = true
		return attribute
	}
	notEmpty := stringvalidator.LengthAtLeast(1)
	return lifecycle.Description{
		About:        "One Kubernetes object, written in HCL and kept by server-side apply. A plan needs neither the cluster nor the CRD.",
		AboutID:      "`apiVersion=…,kind=…,namespace=…,name=…`, which is also the import id.",
		FindsImports: true,
		Attributes: []shared.Attributes{plain.Attributes(), {
			"api_version": shared.RequiredString("Such as `apps/v1`.", notEmpty),
			"kind":        shared.RequiredString("Such as `Deployment`.", notEmpty),
			"name":        shared.RequiredString("Name of the object. Another name, namespace, kind or API group replaces it."),
			"namespace":   shared.OptionalString("Its namespace, if its kind has one. Default: `default`.", shared.IsNamespace),
			"labels":      shared.OptionalMap("Its labels."),
			"annotations": shared.OptionalMap("Its annotations."),
			"body": schema.DynamicAttribute{Optional: true, Description: "The rest of the object, with the API's own field names. " +
				"Of `metadata` it takes `finalizers` and `ownerReferences`. A value is converted to the type that the cluster's schema asks for."},

			"secret_data":             secretMap("Data of a Secret, as text."),
			"secret_data_base64":      secretMap("Data of a Secret, in base64."),
			"secret_data_wo":          writeOnly("Data of a Secret that is in no plan and no state. Needs Terraform 1.11."),
			"secret_data_base64_wo":   writeOnly("The same in base64, for binary data. `secret_data_wo_revision` covers it too."),
			"secret_data_wo_revision": shared.RevisionOf("secret_data_wo"),
			"secret_data_wo_keys":     shared.ComputedStrings("The keys of the write-only data, by which a refresh misses one."),

			"wait_for": shared.WaitForAttribute(false),
			"exports":  shared.OptionalMap("JSONPaths into the live object, by a name of your choice. They cannot reach a Secret's data."),
			"exported": schema.MapAttribute{
				Computed: true, ElementType: types.StringType,
				Description: "What `exports` find after `wait_for`, and at each refresh. What is no string is JSON, several results are joined by spaces, and nothing is `\"\"`.",
			},
			"uid": shared.ComputedString("The object's UID."),
		}},
	}
}
