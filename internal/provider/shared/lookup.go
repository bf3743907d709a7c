package shared

import (
	"errors"
	"time"

	sourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// LookupModel is what the data sources that read one object share.
type LookupModel struct {
	Name      types.String `tfsdk:"name"`
	Namespace types.String `tfsdk:"namespace"`
	Timeout   types.Int64  `tfsdk:"timeout"`
	Optional  types.Bool   `tfsdk:"optional"`
	Cluster   types.Object `tfsdk:"cluster"`
	Found     types.Bool   `tfsdk:"found"`
}

func LookupAttributes(own Attributes) map[string]sourceschema.Attribute {
	own["name"] = RequiredString("Name of the object.")
	own["timeout"] = schema.Int64Attribute{Optional: true, Validators: countRange, Description: "Seconds to wait. 0 looks once. Default: 300."}
	own["optional"] = OptionalBool("Give `found = false` rather than an error if it is missing. A destroy reads data sources too.")
	own["cluster"] = ClusterAttribute(OwnCluster)
	return ForSchema[sourceschema.Attribute](own)
}

const defaultLookupTimeout = 5 * time.Minute

// Limit returns how long to wait.
func (m LookupModel) Limit() time.Duration {
	if m.Timeout.IsNull() {
		return defaultLookupTimeout
	}
	return max(Seconds(m.Timeout), time.Nanosecond)
}

// Look runs read in the cluster and reports its error. An optional object is missing with its cluster.
func (s *Services) Look(d Decoder, m LookupModel, subject string, read func(*kube.Cluster) error) {
	access := Object[kube.Access](d, m.Cluster)
	if !s.CanConnect(access) {
		Report(d.Diags, subject, errors.New("the provider's configuration is not known yet; add depends_on for the cluster, so that this is read during apply"))
		return
	}
	cluster, err := s.Clusters.Connect(d.Ctx, access)
	if err == nil {
		err = read(cluster)
	}
	if _, isGone := errors.AsType[*eks.NotFoundError](err); isGone && m.Optional.ValueBool() {
		Warn(d.Diags, subject, err.Error())
		return
	}
	Report(d.Diags, subject, err)
}
