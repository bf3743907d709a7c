package provider

import (
	"errors"
	"time"

	sourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/eks"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// lookupModel is what the data sources that read one object share.
type lookupModel struct {
	Name      types.String `tfsdk:"name"`
	Namespace types.String `tfsdk:"namespace"`
	Timeout   types.Int64  `tfsdk:"timeout"`
	Optional  types.Bool   `tfsdk:"optional"`
	Cluster   types.Object `tfsdk:"cluster"`
	Found     types.Bool   `tfsdk:"found"`
}

func lookupAttributes(own attributes) map[string]sourceschema.Attribute {
	own["name"] = requiredString("Name of the object.")
	own["timeout"] = schema.Int64Attribute{Optional: true, Validators: countRange, Description: "Seconds to wait. 0 looks once. Default: 300."}
	own["optional"] = optionalBool("Give `found = false` rather than an error if it is missing. A destroy reads data sources too.")
	own["cluster"] = clusterAttribute(ownCluster)
	return forSchema[sourceschema.Attribute](own)
}

const defaultLookupTimeout = 5 * time.Minute

func (m lookupModel) timeout() time.Duration {
	if m.Timeout.IsNull() {
		return defaultLookupTimeout
	}
	return max(seconds(m.Timeout), time.Nanosecond)
}

// look runs read in the cluster and tells whether there is a result. An optional object is missing with its cluster.
func (s *services) look(d decoder, m lookupModel, subject string, read func(*kube.Cluster) error) bool {
	access := object[kube.Access](d, m.Cluster)
	if !s.canConnect(access) {
		return !report(d.diags, subject, errors.New("the provider's configuration is not known yet; add depends_on for the cluster, so that this is read during apply"))
	}
	cluster, err := s.clusters.Connect(d.ctx, access)
	if err == nil {
		err = read(cluster)
	}
	if gone := new(eks.NotFoundError); m.Optional.ValueBool() && errors.As(err, &gone) {
		warn(d.diags, subject, err.Error())
		return true
	}
	return !report(d.diags, subject, err)
}
