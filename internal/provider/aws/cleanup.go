package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/capt-project/terraform-provider-capt/internal/aws/cleanup"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// Cleanup is capt_cluster_cleanup.
type Cleanup struct{ *shared.Services }

type cleanupModel struct {
	Cluster       types.String `tfsdk:"cluster_name"`
	VPC           types.String `tfsdk:"vpc_id"`
	Region        types.String `tfsdk:"region"`
	DeleteVolumes types.Bool   `tfsdk:"delete_volumes"`
	KeepTag       types.String `tfsdk:"keep_tag"`
	DryRun        types.Bool   `tfsdk:"dry_run"`
	Timeout       types.Int64  `tfsdk:"timeout"`
	Account       types.String `tfsdk:"account_id"`
	CheckedRegion types.String `tfsdk:"checked_region"`
}

// defaultKeepTag is no default of the schema, which would show in the plan of an older state.
const defaultKeepTag = "capt.terraform/keep"

// cleanupRecord is the private state.
type cleanupRecord struct {
	// LogGroupCreated tells the log group that a cluster had from one that EKS makes after it.
	LogGroupCreated time.Time `json:"log_group_created,omitzero"`
	// Rejected means that AWS rejected the credentials at the check of the VPC, which each refresh then repeats.
	Rejected bool `json:"rejected,omitempty"`
}

func (m *cleanupModel) subject() string { return "Clean-up after cluster " + m.Cluster.ValueString() }

var isClusterName = stringvalidator.RegexMatches(regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z_-]{0,99}$`),
	"must be an EKS cluster's name: 1 to 100 letters, digits, '-' and '_'")

func (Cleanup) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "capt_cluster_cleanup"
}

func (Cleanup) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "When it is destroyed and EKS says that the cluster is gone, deletes what the cluster's controllers left in AWS. " +
		"Make the cluster depend on it, and it on the subnets. See [Cleaning up after a cluster](../guides/cleanup.md)."
	resp.Schema.Attributes = shared.Attributes{
		"cluster_name":   shared.RequiredString("Name of the EKS cluster. Do not take it from the cluster's resource, which must be destroyed first.", isClusterName),
		"vpc_id":         shared.RequiredString("The cluster's VPC.", stringvalidator.RegexMatches(regexp.MustCompile(`^vpc-[0-9a-z]+$`), "must be a VPC's id, such as vpc-0123456789abcdef0")),
		"region":         shared.OptionalString("The cluster's region. Default: the provider's."),
		"delete_volumes": shared.BoolOr(false, "Also delete the cluster's EBS volumes and snapshots, those with `Retain` too. Otherwise they are named."),
		"keep_tag":       shared.OptionalString("What has a tag of this key is never deleted. Default: `"+defaultKeepTag+"`.", stringvalidator.LengthBetween(1, 128)),
		"dry_run":        shared.BoolOr(false, "Name what would be deleted, and keep it."),
		"timeout":        shared.CountOr(1200, "Seconds to go on trying. 0 has no end."),
		"account_id":     shared.ComputedString("The account that was found to own the VPC, and the only one in which anything is deleted. Null if the resource is inert."),
		"checked_region": shared.ComputedString("The region in which it was found."),
	}
}

func (Cleanup) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := shared.ReadPlan[cleanupModel](ctx, req, resp)
	if p.IsCreate || p.IsDestroy {
		return
	}
	p.ReplaceIf(!p.Planned.Cluster.Equal(p.State.Cluster), "cluster_name")
	p.ReplaceIf(!p.Planned.VPC.Equal(p.State.VPC), "vpc_id")
	p.ReplaceIf(!p.Planned.Region.Equal(p.State.Region) && !p.Planned.Region.Equal(p.State.CheckedRegion) && !p.Planned.Region.IsNull(), "region")
	if !p.Replaces() && !p.State.Account.IsNull() {
		p.Planned.Account = p.State.Account
		p.Planned.CheckedRegion = p.State.CheckedRegion
		p.Save()
	}
}

// arm records the VPC's account and region. After an error the resource will delete nothing.
func (r Cleanup) arm(ctx context.Context, m *cleanupModel) error {
	m.Account = types.StringNull()
	m.CheckedRegion = types.StringNull()
	config, err := r.AWS.RegionalConfig(ctx, m.Region.ValueString(), "")
	if err != nil {
		return cleanup.Inert(err)
	}
	account, err := cleanup.AWS{Config: config}.AccountOf(ctx, m.VPC.ValueString())
	if err != nil {
		return err
	}
	m.Account = types.StringValue(account)
	m.CheckedRegion = types.StringValue(config.Region)
	return nil
}

func (r Cleanup) apply(d shared.Decoder, plan tfsdk.Plan, state *tfsdk.State, store shared.PrivateStore) {
	m := shared.Get[cleanupModel](d, plan)
	if !m.Account.IsUnknown() {
		shared.SetState(d, state, m)
		return
	}
	err := r.arm(d.Ctx, m)
	isRejected := errors.Is(err, cleanup.ErrRejected)
	switch {
	case isRejected:
		shared.Warn(d.Diags, m.subject(), fmt.Sprintf("it will delete nothing, since %v\nEvery refresh checks again.", err))
	case errors.As(err, new(cleanup.InertError)):
		shared.Warn(d.Diags, m.subject(), fmt.Sprintf("it will delete nothing, since %v\nGive the provider's `aws` access to the cluster's account, and replace this resource.", err))
	case err != nil:
		shared.Report(d.Diags, m.subject(), err)
		return
	}
	shared.SavePrivate(d, store, &cleanupRecord{Rejected: isRejected})
	shared.SetState(d, state, m)
}

func (r Cleanup) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.apply(shared.NewDecoder(ctx, &resp.Diagnostics), req.Plan, &resp.State, resp.Private)
}

func (r Cleanup) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.apply(shared.NewDecoder(ctx, &resp.Diagnostics), req.Plan, &resp.State, resp.Private)
}

// glanceTime bounds a refresh, whose failure only leaves resources as they are.
const glanceTime = 5 * time.Second

// Read notes which log group the living cluster has, so that one that EKS makes after it can be told apart.
func (r Cleanup) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[cleanupModel](d, req.State)
	private := shared.LoadPrivate[cleanupRecord](d, req.Private)
	if r.AWSUnknown {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, glanceTime)
	defer cancel()
	if m.Account.IsNull() && private.Rejected {
		_ = r.arm(ctx, m) // It stays inert, as its create has said.
		shared.SetState(d, &resp.State, m)
	}
	if m.Account.IsNull() {
		return
	}
	cloud, err := r.connect(ctx, m)
	if err != nil {
		return
	}
	created, err := cloud.LogGroupCreated(ctx, m.Cluster.ValueString())
	if err != nil || created.Equal(private.LogGroupCreated) {
		return
	}
	if presence, err := cloud.Presence(ctx, m.Cluster.ValueString()); err == nil && presence != cleanup.Gone {
		private.LogGroupCreated = created.UTC()
		shared.SavePrivate(d, resp.Private, private)
	}
}

var errOtherAccount = errors.New("the provider's credentials are for another account")

func (r Cleanup) connect(ctx context.Context, m *cleanupModel) (cloud cleanup.AWS, err error) {
	cloud.Config, err = r.AWS.RegionalConfig(ctx, m.CheckedRegion.ValueString(), "")
	if err != nil {
		return cloud, err
	}
	account, err := cloud.Account(ctx)
	if err == nil && account != m.Account.ValueString() {
		err = fmt.Errorf("%w: %s, not %s", errOtherAccount, account, m.Account.ValueString())
	}
	return cloud, err
}

func (r Cleanup) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	m := shared.Get[cleanupModel](d, req.State)
	if m.Account.IsNull() {
		shared.Warn(d.Diags, m.subject(), "nothing was looked for, since the VPC could not be checked when this resource was created")
		return
	}
	cloud, err := r.connect(ctx, m)
	if err == nil {
		var outcome cleanup.Outcome
		outcome, err = cleanup.Sweep(ctx, cloud, cleanup.Job{DryRun: m.DryRun.ValueBool(), Timeout: shared.Seconds(m.Timeout), Scope: cleanup.Scope{
			Cluster: m.Cluster.ValueString(), Region: m.CheckedRegion.ValueString(), VPC: m.VPC.ValueString(),
			DeleteVolumes: m.DeleteVolumes.ValueBool(), KeepTag: cmp.Or(m.KeepTag.ValueString(), defaultKeepTag),
			LogGroupCreated: shared.LoadPrivate[cleanupRecord](d, req.Private).LogGroupCreated,
		}})
		m.report(d, outcome)
	}
	if errors.Is(err, cleanup.ErrClusterExists) || errors.Is(err, errOtherAccount) || errors.As(err, new(cleanup.InertError)) {
		shared.Warn(d.Diags, m.subject(), fmt.Sprintf("skipped, since %v", err))
	} else {
		shared.Report(d.Diags, m.subject(), err)
	}
}

func (m *cleanupModel) report(d shared.Decoder, outcome cleanup.Outcome) {
	list := func(heading string, lines []string) {
		if len(lines) > 0 {
			d.Diags.AddWarning(fmt.Sprintf("%s: %d %s", m.subject(), len(lines), heading), "  "+strings.Join(lines, "\n  "))
		}
	}
	if m.DryRun.ValueBool() {
		list("would be deleted, but for dry_run", outcome.Deleted)
	} else {
		list("deleted", outcome.Deleted)
	}
	list("left behind", outcome.Kept)
	if len(outcome.Denied) > 0 {
		shared.Warn(d.Diags, m.subject(), "things may be left behind, since these actions are not allowed: "+strings.Join(outcome.Denied, ", "))
	}
}
