package shared

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// withOldNames adds the attributes of kube.OldNames.
func withOldNames(ours Attributes) Attributes {
	const (
		useContext = refused("name a context that has it in `context`")
		useToken   = refused("use `token`, `client_certificate` or `exec`")
		useDrift   = refused("what you do not name is never drift; see `drift.ignore` for the rest")
		useTimeout = refused("waits go by each resource's `timeout`")
		useNothing = refused("a file is read only if `kubeconfig_path` names it")
	)
	list := func(instead refused) schema.Attribute {
		return schema.ListAttribute{Optional: true, ElementType: types.StringType, Description: instead.about(), Validators: []validator.List{instead}}
	}
	maps.Copy(ours, Attributes{
		"config_path":              OptionalString("The same as `kubeconfig_path`."),
		"config_context":           OptionalString("The same as `context`."),
		"cluster_ca_certificate":   OptionalString("The same as `ca_certificate`."),
		"config_context_auth_info": OptionalString(useContext.about(), useContext),
		"config_context_cluster":   OptionalString(useContext.about(), useContext),
		"username":                 OptionalString(useToken.about(), useToken),
		"password":                 schema.StringAttribute{Optional: true, Sensitive: true, Description: useToken.about(), Validators: []validator.String{useToken}},
		"ignore_annotations":       list(useDrift),
		"ignore_labels":            list(useDrift),
		"load_config_file":         schema.BoolAttribute{Optional: true, Description: useNothing.about(), Validators: []validator.Bool{useNothing}},
		"apply_retry_count":        schema.Int64Attribute{Optional: true, Description: useTimeout.about(), Validators: []validator.Int64{useTimeout}},
	})
	return ours
}

// refused fails for any value, also while the rest of `cluster` is unknown. Its text says what to do instead.
type refused string

func (r refused) about() string { return "Refused: " + string(r) + "." }

func (r refused) Description(context.Context) string { return r.about() }

func (r refused) MarkdownDescription(context.Context) string { return r.about() }

func (r refused) check(at path.Path, value attr.Value, diags *diag.Diagnostics) {
	if !value.IsNull() {
		Report(diags, "", input.Invalid(at.String(), "this provider has no such setting; remove it: %s", string(r)))
	}
}

func (r refused) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	r.check(req.Path, req.ConfigValue, &resp.Diagnostics)
}

func (r refused) ValidateList(_ context.Context, req validator.ListRequest, resp *validator.ListResponse) {
	r.check(req.Path, req.ConfigValue, &resp.Diagnostics)
}

func (r refused) ValidateBool(_ context.Context, req validator.BoolRequest, resp *validator.BoolResponse) {
	r.check(req.Path, req.ConfigValue, &resp.Diagnostics)
}

func (r refused) ValidateInt64(_ context.Context, req validator.Int64Request, resp *validator.Int64Response) {
	r.check(req.Path, req.ConfigValue, &resp.Diagnostics)
}
