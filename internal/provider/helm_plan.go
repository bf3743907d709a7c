package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/release"
)

var (
	// helmAccess only says how a chart is reached, so rotating it gives no upgrade.
	helmAccess = []string{
		"repository_username", "repository_password", "repository_ca_file", "repository_cert_file", "repository_key_file",
		"pass_credentials", "plain_http", "verify", "keyring", "dependency_update",
	}
	helmSource = []string{"chart", "repository", "version", "devel"}
	helmValues = []string{"values", "values_object", "set", "set_list", "set_sensitive"}
	helmRules  = planRules{
		identity: []string{"name", "namespace"},
		outputs:  []string{"version", "status", "metadata", "objects", "chart_digest", "manifest", "resources"},
		inert: append([]string{
			"atomic", "cleanup_on_fail", "create_namespace", "disable_crd_hooks", "disable_openapi_validation", "disable_webhooks", "force_update",
			"lint", "max_history", "recreate_pods", "replace", "take_ownership", "timeout", "timeouts", "upgrade_install", "wait", "wait_for_jobs",
		}, helmAccess...),
	}
)

// helmContentChanged tells whether the user changed the chart or its values, which lets an unpinned chart move on.
func helmContentChanged(plan, state fields) bool {
	return slices.ContainsFunc(slices.Concat(helmSource, helmValues), func(name string) bool {
		return (name != "version" || plan[name].IsKnown()) && !plan[name].Equal(state[name])
	})
}

func (helmResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := fieldsOf(req.Config.Raw)
	if textOf(config["status"]) != "" {
		report(&resp.Diagnostics, "", input.Invalid("status", "this is read from the cluster and cannot be set; remove it"))
	}
	if config["name"].IsKnown() {
		report(&resp.Diagnostics, "", release.ValidateName(textOf(config["name"])))
	}
	if config["chart"].IsKnown() {
		source := release.Source{Chart: textOf(config["chart"]), Repository: textOf(config["repository"]), Version: strings.TrimSpace(textOf(config["version"]))}
		report(&resp.Diagnostics, "", source.Validate())
	}
}

func (r helmResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	d := decoder{ctx, &resp.Diagnostics}
	p := startPlan(d, req, resp, helmRules)
	if p == nil {
		return
	}
	work := p.hasWork() || p.changed("lint")
	if !work && r.localChartIsUnchanged(ctx, p.plan, p.state) {
		p.finish(false, nil)
		return
	}
	var config helmModel
	if !d.ok(req.Config.Get(ctx, &config)) {
		return
	}
	settled := map[string]string{}
	if config.HandsOff.ValueBool() {
		p.finish(work, settled)
		return
	}
	config.Namespace = types.StringValue(textOf(p.plan["namespace"]))
	s := r.site(d, &config, p.memory)
	if p.known("cluster") {
		s.checkCredentials()
	}
	if p.known("name", "namespace") {
		settled["id"] = config.id().String()
	}
	if p.known("hands_off") {
		settled["status"] = release.StatusDeployed
		if version := r.checkChart(p, s.subject, &config); version != "" {
			settled["version"] = version
		}
	}
	p.finish(true, settled)
}

func (r helmResource) isSettled(ctx context.Context, state fields, remembered *memory) bool {
	return isInSync(state, remembered) && r.localChartIsUnchanged(ctx, state, state)
}

// localChartIsUnchanged is true for a chart that is not local, which an empty plan never downloads.
func (r helmResource) localChartIsUnchanged(ctx context.Context, plan, state fields) bool {
	applied := textOf(state["chart_digest"])
	if applied == "" {
		return true
	}
	chart, err := r.charts.Load(ctx, release.Source{
		Chart: strings.TrimSpace(textOf(plan["chart"])), Repository: strings.TrimSpace(textOf(plan["repository"])), DependencyUpdate: flagOf(plan["dependency_update"]),
	})
	return err == nil && chart.Digest == applied
}

// checkChart reports what is wrong with the chart and its values, and returns the version to plan if that is known.
func (r helmResource) checkChart(p *planner, subject string, config *helmModel) (version string) {
	source, values := config.source(), config.values(p.decoder)
	valuesKnown := p.known(helmValues...) && p.known("set_wo")
	if valuesKnown && report(p.diags, subject, values.Validate()) || !p.known(helmSource...) || !p.known(helmAccess...) || r.awsUnknown {
		return ""
	}
	unchanged := !p.isCreate() && !p.changed(helmSource...) && !p.changed(helmValues...)
	// A repair or an adoption keeps the version that runs.
	keeps := source.HasVersions() && source.Version == "" && (unchanged || !p.isCreate() && !p.memory.Applied || p.isCreate() && config.UpgradeInstall.ValueBool())
	if keeps && !p.isCreate() && !p.changed("hands_off") && p.memory.Applied {
		version = textOf(p.state["version"])
		source.Version = version
	}
	if unchanged && !source.IsLocal() && !p.changed("lint") {
		return version
	}
	chart, err := r.charts.Load(p.ctx, source)
	switch {
	case err != nil && p.isCreate():
		report(p.diags, subject, err)
	case err != nil:
		// A destroy starts with this same plan, and needs no chart.
		warn(p.diags, subject, fmt.Sprintf("%v\nAn apply will fail on this. A destroy does not need the chart.", err))
	case config.Lint.ValueBool() && valuesKnown:
		report(p.diags, subject, chart.Lint(values))
	}
	// Values that turn out unchanged at apply would keep the version that runs.
	if err != nil || keeps || !p.isCreate() && !valuesKnown {
		return version
	}
	return chart.Version
}
