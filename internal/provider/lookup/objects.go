package lookup

import (
	"context"
	"errors"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	sourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

var (
	isAPIVersion = stringvalidator.RegexMatches(regexp.MustCompile(`^([a-z0-9.-]+/)?[a-z0-9-]+$`), "must be a version, or a group and a version, such as v1 or apps/v1")
	isKind       = stringvalidator.RegexMatches(regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`), "must be a kind, such as Deployment")
)

// Objects is capt_objects.
type Objects struct{ *shared.Services }

type objectsModel struct {
	APIVersion    types.String  `tfsdk:"api_version"`
	Kind          types.String  `tfsdk:"kind"`
	Namespace     types.String  `tfsdk:"namespace"`
	LabelSelector types.String  `tfsdk:"label_selector"`
	FieldSelector types.String  `tfsdk:"field_selector"`
	Optional      types.Bool    `tfsdk:"optional"`
	Cluster       types.Object  `tfsdk:"cluster"`
	Objects       types.Dynamic `tfsdk:"objects"`
}

func (Objects) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "capt_objects"
}

func (Objects) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Description = "All Kubernetes objects of a kind that match the selectors."
	resp.Schema.Attributes = shared.ForSchema[sourceschema.Attribute](shared.Attributes{
		"api_version":    shared.RequiredString("Such as `apps/v1`.", isAPIVersion),
		"kind":           shared.RequiredString("Such as `Deployment`.", isKind),
		"namespace":      shared.OptionalString("The namespace to look in. Default: all.", shared.IsNamespace),
		"label_selector": shared.OptionalString("Such as `app=web,tier!=test`."),
		"field_selector": shared.OptionalString("Such as `status.phase=Running`."),
		"optional":       shared.OptionalBool("Give no objects rather than an error if the kind is not served, or the EKS cluster is gone. A destroy reads data sources too."),
		"cluster":        shared.ClusterAttribute(shared.OwnCluster),
		"objects":        schema.DynamicAttribute{Computed: true, Description: "The objects, each as `capt_object` gives it. Secrets lack their data."},
	})
}

func (Objects) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	m := shared.Get[objectsModel](shared.NewDecoder(ctx, &resp.Diagnostics), req.Config)
	if _, err := labels.Parse(m.LabelSelector.ValueString()); err != nil {
		shared.Report(&resp.Diagnostics, "", input.Invalid("label_selector", "%w; write it as key=value,other!=value", err))
	}
	if _, err := fields.ParseSelector(m.FieldSelector.ValueString()); err != nil {
		shared.Report(&resp.Diagnostics, "", input.Invalid("field_selector", "%w; write it as status.phase=Running", err))
	}
}

func (o Objects) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[objectsModel](d, req.Config)
	kind := kube.Ref{APIVersion: m.APIVersion.ValueString(), Kind: m.Kind.ValueString(), Namespace: m.Namespace.ValueString()}
	var found []kube.Object
	o.Look(d, shared.LookupModel{Cluster: m.Cluster, Optional: m.Optional}, "", func(cluster *kube.Cluster) error {
		switch served, err := cluster.Serves(ctx, kind); {
		case err != nil, !served && m.Optional.ValueBool():
			return err
		case !served:
			return errors.New(unserved(kind))
		}
		var err error
		found, err = cluster.List(ctx, kind, metav1.ListOptions{LabelSelector: m.LabelSelector.ValueString(), FieldSelector: m.FieldSelector.ValueString()})
		return err
	})
	if !d.OK() {
		return
	}
	all := make([]any, len(found))
	for i := range found {
		all[i] = ownership.WithoutSecretData(&found[i]).Object
	}
	m.Objects = types.DynamicValue(shared.TerraformValue(ctx, all))
	shared.SetState(d, &resp.State, m)
}
