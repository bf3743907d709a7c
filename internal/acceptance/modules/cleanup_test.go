package modules_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/acceptance/fixture"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
)

// bareNetwork gives up soon on what cannot be deleted.
const bareNetwork = `resource "aws_vpc" "this" {
	cidr_block = "10.0.0.0/16"
	tags       = { Name = "NS" }
}
resource "aws_subnet" "this" {
	count             = 2
	vpc_id            = aws_vpc.this.id
	cidr_block        = "10.0.${count.index}.0/24"
	availability_zone = "` + testenv.Region + `${["a", "c"][count.index]}"
	timeouts { delete = "3s" }
}`

const destroyCleanup = "destroy -target=capt_cluster_cleanup.this"

// newLitterFixture has a clean-up, and a VPC with what the controllers of cluster NS have left.
func newLitterFixture(t *testing.T, attributes ...string) (f *fixture.Fixture, site *awsfake.Site, litter []string) {
	f = fixture.NewWith(t, testenv.Terraform15)
	f.Check(fixture.Env.StartMoto())
	site = fixture.Env.AWS.NewSite(testenv.Region)
	f.WriteCleanup(site, attributes...)
	f.Succeeds("apply", "!Warning:")
	return f, site, leaveLitter(f, site)
}

func leaveLitter(f *fixture.Fixture, site *awsfake.Site) []string {
	litter := site.Litter(f.NS)
	f.Check(site.Err)
	f.Remain(site, litter, litter...)
	return litter
}

func TestLitterBlocksADestroyUntilItIsCleanedUp(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15, testenv.AWSProvider5)
	f.Check(fixture.Env.StartMoto())
	f.Blocks(bareNetwork)
	f.Succeeds("apply", "!Warning:")
	site := fixture.Env.AWS.FindSite(testenv.Region, f.NS)
	litter := leaveLitter(f, site)
	const inNetwork = "vpc_id = aws_vpc.this.id\ndepends_on = [aws_subnet.this]"
	f.Fails("destroy", "DependencyViolation")

	f.Blocks(bareNetwork, fixture.CleanupBlock(inNetwork, "dry_run = true"))
	f.Settles()
	f.Succeeds(destroyCleanup, append([]string{"9 would be deleted, but for dry_run"}, litter...)...)
	f.Remain(site, litter, litter...)

	f.Blocks(bareNetwork, fixture.CleanupBlock(inNetwork))
	f.Succeeds("apply")
	volume := litter[len(litter)-1]
	f.Succeeds("destroy", append([]string{"9 deleted", volume + ": delete_volumes is not set"}, litter...)...)
	f.Remain(site, litter, volume)
}

func TestCleanupLeavesWhatIsNotTheClusters(t *testing.T) {
	f, site, litter := newLitterFixture(t, "delete_volumes = true")
	controller := awsfake.ControllersTags(f.NS)
	users := site.SecurityGroup("users", "kubernetes.io/cluster/"+f.NS+"=owned")
	inUse := site.SecurityGroup("in-use", controller...)
	site.Allow(litter[0], users)
	protected := site.Balancer("protected-"+f.NS, inUse, controller...)
	site.Call("elbv2", "ModifyLoadBalancerAttributes", "", "LoadBalancerArn", protected,
		"Attributes.member.1.Key", "deletion_protection.enabled", "Attributes.member.1.Value", "true")
	others := append(site.Litter(f.NS+"-2"), users, inUse, protected, site.Interface("the user's", users),
		site.SecurityGroup("shared", append(controller, "kubernetes.io/cluster/"+f.NS+"=shared")...))
	f.Check(site.Err)
	f.Check(fixture.Env.AWS.AddLogGroup(testenv.Region, f.NS))

	var requests atomic.Int64
	f.FailAWS(func(action string) string {
		if action == "DeleteSecurityGroup" && requests.Add(1) <= 4 {
			return "RequestLimitExceeded"
		}
		return ""
	})
	f.Succeeds(destroyCleanup, "10 deleted", "2 left behind", "it has deletion protection", "uses it")
	f.Remain(site, litter)
	f.Remain(site, others, others...)
	f.Check(fixture.Env.AWS.DeleteLogGroup(testenv.Region, f.NS))
}

func TestCleanupKeepsAndNamesWhatSomebodyWants(t *testing.T) {
	f, site, litter := newLitterFixture(t, "delete_volumes = true")
	tag := "elbv2.k8s.aws/cluster=" + f.NS
	controller := awsfake.ControllersTags(f.NS)
	owned := "kubernetes.io/cluster/" + f.NS + "=owned"
	group := site.SecurityGroup("users")
	blue, bluesTargets := site.Balancer("blue-"+f.NS, group, controller...), site.TargetGroup("blue-"+f.NS, controller...)
	site.Serve(blue, bluesTargets, "10.0.0.77")
	behindService := site.Call("elbv2", "CreateLoadBalancer", "LoadBalancerArn", "Name", "nlb-"+f.NS, "Type", "network", "Subnets.member.1", site.Subnets[0],
		"Tags.member.1.Key", "kubernetes.io/service-name", "Tags.member.1.Value", "a/b", "Tags.member.2.Key", "kubernetes.io/cluster/"+f.NS, "Tags.member.2.Value", "owned")
	site.Call("ec2", "CreateVpcEndpointServiceConfiguration", "", "NetworkLoadBalancerArn.1", behindService)
	restored := site.Volume(owned, "velero.io/pv=data")
	reasons := map[string]string{
		site.Balancer("mine-"+f.NS, group, tag): "no controller made it",
		site.TargetGroup("mine-"+f.NS, tag):     "no controller made it",
		blue:                                    "it has healthy targets",
		bluesTargets:                            "uses it",
		behindService:                           "ResourceInUse",
		restored:                                "Velero made it",
		site.Snapshot(restored, owned, "velero.io/backup=weekly"): "Velero made it",
		site.Volume(owned, "capt.terraform/keep="):                "it has the tag capt.terraform/keep",
		site.Endpoint("GuardDutyManaged=true"):                    "GuardDuty made it",
		site.SecurityGroup("GuardDuty", "GuardDutyManaged=true"):  "GuardDuty made it",
	}
	litter = append(litter, site.Snapshot(restored, owned), site.SecurityGroup("k8s-traffic-auto", "eks:eks-cluster-name="+f.NS))
	f.Check(site.Err)

	output := f.Succeeds(destroyCleanup, "12 deleted", "10 left behind")
	f.Remain(site, litter)
	for thing, reason := range reasons {
		f.Remain(site, []string{thing}, thing)
		_, rest, _ := strings.Cut(strings.Join(strings.Fields(output), " "), " "+thing)
		f.Has(rest[:min(len(rest), 180)], reason)
	}
}

func TestOneFailureOfSTSDoesNotDisarmTheCleanup(t *testing.T) {
	f := fixture.NewWith(t, testenv.Terraform15)
	f.Check(fixture.Env.StartMoto())
	site := fixture.Env.AWS.NewSite(testenv.Region)
	f.Provider = `aws = { role_arn = "arn:aws:iam::123456789012:role/new" }`
	f.WriteCleanup(site, `keep_tag = "precious"`)
	var code atomic.Pointer[string]
	f.FailAWS(func(action string) string { return map[string]string{"AssumeRole": *code.Load()}[action] })
	code.Store(new("IDPRejectedClaim"))
	f.Fails("apply", "IDPRejectedClaim")
	code.Store(new("AccessDenied"))
	f.Succeeds("apply", "Every refresh checks again")
	code.Store(new(""))
	f.Succeeds("apply")
	groups := []string{site.SecurityGroup("k8s-a", awsfake.ControllersTags(f.NS)...), site.SecurityGroup("k8s-b", append(awsfake.ControllersTags(f.NS), "precious=yes")...)}
	code.Store(new("AccessDenied"))
	f.Fails("destroy", "AWS rejects the provider's credentials")
	code.Store(new(""))
	f.Succeeds("destroy", "1 deleted", "it has the tag precious")
	f.Remain(site, groups, groups[1])
}

func TestCleanupWaitsForTheClusterToGo(t *testing.T) {
	f, site, litter := newLitterFixture(t)
	f.AddEKSCluster()
	f.Succeeds(destroyCleanup, "skipped, since EKS still has the cluster")

	f.WriteCleanup(site, "timeout = 1")
	f.Check(fixture.Env.AWS.AddLogGroup(testenv.Region, f.NS))
	f.Succeeds("apply")
	f.Check(fixture.Env.AWS.SetStatus(testenv.Region, f.NS, "DELETING"))
	f.Fails(destroyCleanup, "timed out after 1s: EKS is still deleting cluster NS")
	f.Remain(site, litter, litter...)

	f.WriteCleanup(site)
	f.Succeeds("apply", "0 added, 1 changed")
	// EKS makes the log group again, after Terraform has deleted it.
	f.Check(fixture.Env.AWS.DeleteLogGroup(testenv.Region, f.NS))
	f.Check(fixture.Env.AWS.DeleteCluster(testenv.Region, f.NS))
	f.Check(fixture.Env.AWS.AddLogGroup(testenv.Region, f.NS))
	f.Succeeds("destroy", "10 deleted", "log group /aws/eks/NS/cluster")
}

func TestCleanupNamesWhatItCannotDo(t *testing.T) {
	f, site, litter := newLitterFixture(t, "timeout = 1")
	f.FailAWS(func(action string) string {
		return map[string]string{"TerminateInstances": "IncorrectInstanceState", "DeleteLaunchTemplate": "IncorrectState", "RemoveRoleFromInstanceProfile": "LimitExceeded"}[action]
	})
	f.Fails(destroyCleanup, "timed out after 1s: instance i-", "cannot be deleted: IncorrectInstanceState")
	// What is stuck holds up no later kind.
	f.Remain(site, []string{litter[2], litter[4], litter[5]})

	f.WriteCleanup(site)
	f.Succeeds("apply", "0 added, 1 changed")
	f.FailAWS(func(action string) string {
		return map[string]string{"DeleteLaunchTemplate": "UnauthorizedOperation", "ListInstanceProfiles": "AccessDenied"}[action]
	})
	f.Succeeds(destroyCleanup, "these actions are not allowed: iam:ListInstanceProfiles, ec2:DeleteLaunchTemplate")
	f.Remain(site, litter, litter[3], litter[8], litter[9])
}

func TestCleanupIsInertOutsideItsAccount(t *testing.T) {
	f, site, litter := newLitterFixture(t)
	f.Provider = `aws = { role_arn = "arn:aws:iam::210987654321:role/other" }`
	f.WriteCleanup(site)
	f.Succeeds(destroyCleanup, "skipped, since the provider's credentials are for another account")
	f.Settles("it will delete nothing, since the provider's account 210987654321 does not own")

	f.Provider = ""
	f.WriteCleanup(site)
	f.Succeeds(destroyCleanup, "nothing was looked for")
	f.Remain(site, litter, litter...)

	alone := f.Another()
	alone.AddEnv("AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
	alone.WriteCleanup(site)
	alone.Settles("the provider has no AWS credentials")
	alone.Succeeds("destroy")
	f.Remain(site, litter, litter...)
}
