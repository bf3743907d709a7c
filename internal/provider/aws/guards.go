package aws

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/aws/edits"
	"github.com/capt-project/terraform-provider-capt/internal/aws/edits/running"
	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// A guard lists its refusals, and a postcondition fails the plan on them. An error of the provider's would stop a
// destroy too, since that begins with an ordinary plan. In that plan, Terraform lets a postcondition only warn.

// recorder is the life cycle of a resource that only remembers what was last applied.
type recorder[Model any] struct{}

func (recorder[Model]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	shared.SetState(d, &resp.State, shared.Get[Model](d, req.Plan))
}

func (recorder[Model]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	d := shared.NewDecoder(ctx, &resp.Diagnostics)
	shared.SetState(d, &resp.State, shared.Get[Model](d, req.Plan))
}

func (recorder[Model]) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (recorder[Model]) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

var (
	isClusterARN   = stringvalidator.RegexMatches(regexp.MustCompile(`^arn:[^:]+:eks:[^:]+:[^:]+:cluster/.+$`), "must be the ARN of an EKS cluster")
	isMinorVersion = stringvalidator.RegexMatches(regexp.MustCompile(`^1\.[0-9]+$`), "must be a minor version such as 1.35")
)

func refusalsAttribute() schema.Attribute {
	return shared.ComputedStrings("Why this plan must not be applied. Fail on it in a `postcondition`, which does not stop a destroy.")
}

// withGuardAttributes adds what the guards of a running cluster share.
func withGuardAttributes(own shared.Attributes) shared.Attributes {
	own["cluster_arn"] = shared.RequiredString("The cluster's ARN, from its resource. It is unknown in a plan that creates or replaces the cluster, and nothing is refused then.", isClusterARN)
	own["allow_disruption"] = schema.SetAttribute{Optional: true, ElementType: types.StringType, Description: "Edits to let through, by the name that their refusal gives."}
	own["refusals"] = refusalsAttribute()
	return own
}

func requiredStrings(description string) schema.Attribute {
	return schema.ListAttribute{Required: true, ElementType: types.StringType, Description: description}
}

func objectsByName(description string, fields shared.Attributes) schema.Attribute {
	return schema.MapNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: fields}, Description: description}
}

func selectorsAttribute(description string) schema.Attribute {
	return schema.ListNestedAttribute{Required: true, Description: description, NestedObject: schema.NestedAttributeObject{Attributes: shared.Attributes{
		"namespace": shared.RequiredString("The pods' namespace."),
		"labels":    shared.OptionalMap("Labels that they must have."),
	}}}
}

// spellUnknowns makes a plan one that the rules can read: an unknown text becomes edits.Unknown, and so does an unknown list of texts.
func spellUnknowns(d shared.Decoder, plan tfsdk.Plan) tfsdk.Plan {
	unknown := tftypes.NewValue(tftypes.String, edits.Unknown)
	spelled, err := tftypes.Transform(plan.Raw, func(_ *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		switch {
		case value.IsKnown():
			return value, nil
		case value.Type().Is(tftypes.String):
			return unknown, nil
		case value.Type().Equal(tftypes.List{ElementType: tftypes.String}):
			return tftypes.NewValue(value.Type(), []tftypes.Value{unknown}), nil
		}
		return tftypes.NewValue(value.Type(), nil), nil
	})
	shared.Report(d.Diags, "", err)
	plan.Raw = spelled
	return plan
}

// lookTime bounds what a guard asks AWS in one plan.
const lookTime = time.Minute

// judge asks a guard's rules, with the running cluster or, if the provider has no access to it, with nil.
func judge[Model any](p *shared.Plan[Model], aws *shared.Services, clusterARN string, rules func(context.Context, *running.Cluster) ([]string, error)) []string {
	if aws.AWSUnknown {
		refusals, _ := rules(p.Ctx, nil) // Only a look-up can fail.
		return refusals
	}
	ctx, cancel := context.WithTimeout(p.Ctx, lookTime)
	defer cancel()
	var refusals []string
	live, err := running.Find(ctx, aws.AWS, clusterARN)
	if err == nil {
		refusals, err = rules(ctx, live)
	}
	if errors.Is(err, running.ErrNoAccess) || eks.IsRejection(err) {
		if !p.IsNoOp {
			shared.Warn(p.Diags, "Guard", fmt.Sprintf("this plan is checked against the last apply only, and not against the running cluster\n%v", err))
		}
		refusals, err = rules(ctx, nil)
	}
	if err != nil {
		return []string{fmt.Sprintf("This plan could not be checked against the running cluster. Plan again. The cause: %v", err)}
	}
	return refusals
}

// refusalList returns refusals as a list that is never null, so that a postcondition can count it.
func refusalList(refusals []string) types.List {
	return types.ListValueMust(types.StringType, shared.StringValues(refusals))
}
