package release

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/capt-project/terraform-provider-capt/internal/helm/chart"
	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/installers"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// redactorOf returns the redactor for texts about a revision. loaded may be nil, but only it has the subcharts.
func redactorOf(name installers.Installation, values chart.Values, revision *engine.Revision, written []*kube.Object, loaded *chart.Chart) chart.Redactor {
	public := []string{name.String()}
	for _, object := range written {
		public = append(public, object.GetKind())
	}
	return values.Redactor(revision.Values, secretsOf(revision, written), []*chart.Chart{loaded, revision.Chart(nil)}, public...)
}

// redactor returns the redactor for texts about an operation, however far that has got.
func (op *operation) redactor(values chart.Values) chart.Redactor {
	merged := op.values
	charts := []*chart.Chart{op.loaded}
	if merged == nil {
		merged, _ = values.Merge(nil)
	}
	if last := op.history.Last(); last != nil {
		charts = append(charts, last.Chart(nil))
	}
	return values.Redactor(merged, op.session.Secrets(), charts, op.Holder.Installation.String())
}

func (op *operation) redacted(err error) error {
	if err == nil {
		return nil
	}
	return redact.Reword(err, op.redactor(op.Values).InMessage)
}

func (op *operation) redactedWarnings() []string {
	if len(op.warnings) == 0 {
		return nil
	}
	return op.redactor(op.Values).SecretKeys().HideEach(op.warnings)
}

// maskInLogs hides the keys of `values_sensitive` in the log, whose decisions name the paths of fields. The log has no
// values.
func maskInLogs(ctx context.Context, values chart.Values) context.Context {
	return tflog.MaskLogStrings(ctx, slices.DeleteFunc(values.SensitiveKeys(), redact.IsTooShort)...)
}
