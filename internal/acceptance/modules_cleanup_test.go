package acceptance

import (
	"strings"
	"sync/atomic"
	"testing"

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

func cleanupBlock(attributes ...string) string {
	return "resource \"capt_cluster_cleanup\" \"this\" {\ncluster_name = \"NS\"\n" + strings.Join(attributes, "\n") + "\n}"
}

// newLitterFixture has a clean-up, and a VPC with what the controllers of cluster NS have left.
func newLitterFixture(t *testing.T, attributes ...string) (f *fixture, site *awsfake.Site, litter []string) {
	f = newFixtureWith(t, testenv.Terraform15)
	f.check(env.StartMoto())
	site = env.AWS.NewSite(testenv.Region)
	f.cleanup(site, attributes...)
	f.succeeds("apply", "!Warning:")
	return f, site, f.litter(site)
}

func (f *fixture) litter(site *awsfake.Site) []string {
	litter := site.Litter(f.ns)
	f.check(site.Err)
	f.remain(site, litter, litter...)
	return litter
}

func TestLitterBlocksADestroyUntilItIsCleanedUp(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15, testenv.AWSProvider5)
	f.check(env.StartMoto())
	f.blocks(bareNetwork)
	f.succeeds("apply", "!Warning:")
	site := env.AWS.FindSite(testenv.Region, f.ns)
	litter := f.litter(site)
	const inNetwork = "vpc_id = aws_vpc.this.id\ndepends_on = [aws_subnet.this]"
	f.fails("destroy", "DependencyViolation")

	f.blocks(bareNetwork, cleanupBlock(inNetwork, "dry_run = true"))
	f.settles()
	f.succeeds(destroyCleanup, append([]string{"9 would be deleted, but for dry_run"}, litter...)...)
	f.remain(site, litter, litter...)

	f.blocks(bareNetwork, cleanupBlock(inNetwork))
	f.succeeds("apply")
	volume := litter[len(litter)-1]
	f.succeeds("destroy", append([]string{"9 deleted", volume + ": delete_volumes is not set"}, litter...)...)
	f.remain(site, litter, volume)
}

func TestCleanupLeavesWhatIsNotTheClusters(t *testing.T) {
	f, site, litter := newLitterFixture(t, "delete_volumes = true")
	controller := awsfake.ControllersTags(f.ns)
	users := site.SecurityGroup("users", "kubernetes.io/cluster/"+f.ns+"=owned")
	inUse := site.SecurityGroup("in-use", controller...)
	site.Allow(litter[0], users)
	protected := site.Balancer("protected-"+f.ns, inUse, controller...)
	site.Call("elbv2", "ModifyLoadBalancerAttributes", "", "LoadBalancerArn", protected,
		"Attributes.member.1.Key", "deletion_protection.enabled", "Attributes.member.1.Value", "true")
	others := append(site.Litter(f.ns+"-2"), users, inUse, protected, site.Interface("the user's", users),
		site.SecurityGroup("shared", append(controller, "kubernetes.io/cluster/"+f.ns+"=shared")...))
	f.check(site.Err)
	f.check(env.AWS.AddLogGroup(testenv.Region, f.ns))

	var requests atomic.Int64
	f.failAWS(func(action string) string {
		if action == "DeleteSecurityGroup" && requests.Add(1) <= 4 {
			return "RequestLimitExceeded"
		}
		return ""
	})
	f.succeeds(destroyCleanup, "10 deleted", "2 left behind", "it has deletion protection", "uses it")
	f.remain(site, litter)
	f.remain(site, others, others...)
	f.check(env.AWS.DeleteLogGroup(testenv.Region, f.ns))
}

func TestCleanupKeepsAndNamesWhatSomebodyWants(t *testing.T) {
	f, site, litter := newLitterFixture(t, "delete_volumes = true")
	tag := "elbv2.k8s.aws/cluster=" + f.ns
	controller := awsfake.ControllersTags(f.ns)
	owned := "kubernetes.io/cluster/" + f.ns + "=owned"
	group := site.SecurityGroup("users")
	blue, bluesTargets := site.Balancer("blue-"+f.ns, group, controller...), site.TargetGroup("blue-"+f.ns, controller...)
	site.Serve(blue, bluesTargets, "10.0.0.77")
	behindService := site.Call("elbv2", "CreateLoadBalancer", "LoadBalancerArn", "Name", "nlb-"+f.ns, "Type", "network", "Subnets.member.1", site.Subnets[0],
		"Tags.member.1.Key", "kubernetes.io/service-name", "Tags.member.1.Value", "a/b", "Tags.member.2.Key", "kubernetes.io/cluster/"+f.ns, "Tags.member.2.Value", "owned")
	site.Call("ec2", "CreateVpcEndpointServiceConfiguration", "", "NetworkLoadBalancerArn.1", behindService)
	restored := site.Volume(owned, "velero.io/pv=data")
	reasons := map[string]string{
		site.Balancer("mine-"+f.ns, group, tag): "no controller made it",
		site.TargetGroup("mine-"+f.ns, tag):     "no controller made it",
		blue:                                    "it has healthy targets",
		bluesTargets:                            "uses it",
		behindService:                           "ResourceInUse",
		restored:                                "Velero made it",
		site.Snapshot(restored, owned, "velero.io/backup=weekly"): "Velero made it",
		site.Volume(owned, "capt.terraform/keep="):                "it has the tag capt.terraform/keep",
		site.Endpoint("GuardDutyManaged=true"):                    "GuardDuty made it",
		site.SecurityGroup("GuardDuty", "GuardDutyManaged=true"):  "GuardDuty made it",
	}
	litter = append(litter, site.Snapshot(restored, owned), site.SecurityGroup("k8s-traffic-auto", "eks:eks-cluster-name="+f.ns))
	f.check(site.Err)

	output := f.succeeds(destroyCleanup, "12 deleted", "10 left behind")
	f.remain(site, litter)
	for thing, reason := range reasons {
		f.remain(site, []string{thing}, thing)
		_, rest, _ := strings.Cut(strings.Join(strings.Fields(output), " "), " "+thing)
		f.has(rest[:min(len(rest), 180)], reason)
	}
}

func TestOneFailureOfSTSDoesNotDisarmTheCleanup(t *testing.T) {
	f := newFixtureWith(t, testenv.Terraform15)
	f.check(env.StartMoto())
	site := env.AWS.NewSite(testenv.Region)
	f.provider = `aws = { role_arn = "arn:aws:iam::123456789012:role/new" }`
	f.cleanup(site, `keep_tag = "precious"`)
	var code atomic.Pointer[string]
	f.failAWS(func(action string) string { return map[string]string{"AssumeRole": *code.Load()}[action] })
	code.Store(new("IDPRejectedClaim"))
	f.fails("apply", "IDPRejectedClaim")
	code.Store(new("AccessDenied"))
	f.succeeds("apply", "Every refresh checks again")
	code.Store(new(""))
	f.succeeds("apply")
	groups := []string{site.SecurityGroup("k8s-a", awsfake.ControllersTags(f.ns)...), site.SecurityGroup("k8s-b", append(awsfake.ControllersTags(f.ns), "precious=yes")...)}
	code.Store(new("AccessDenied"))
	f.fails("destroy", "AWS rejects the provider's credentials")
	code.Store(new(""))
	f.succeeds("destroy", "1 deleted", "it has the tag precious")
	f.remain(site, groups, groups[1])
}

func TestCleanupWaitsForTheClusterToGo(t *testing.T) {
	f, site, litter := newLitterFixture(t)
	f.addEKSCluster()
	f.succeeds(destroyCleanup, "skipped, since EKS still has the cluster")

	f.cleanup(site, "timeout = 1")
	f.check(env.AWS.AddLogGroup(testenv.Region, f.ns))
	f.succeeds("apply")
	f.check(env.AWS.SetStatus(testenv.Region, f.ns, "DELETING"))
	f.fails(destroyCleanup, "timed out after 1s: EKS is still deleting cluster NS")
	f.remain(site, litter, litter...)

	f.cleanup(site)
	f.succeeds("apply", "0 added, 1 changed")
	// EKS makes the log group again, after Terraform has deleted it.
	f.check(env.AWS.DeleteLogGroup(testenv.Region, f.ns))
	f.check(env.AWS.DeleteCluster(testenv.Region, f.ns))
	f.check(env.AWS.AddLogGroup(testenv.Region, f.ns))
	f.succeeds("destroy", "10 deleted", "log group /aws/eks/NS/cluster")
}

func TestCleanupNamesWhatItCannotDo(t *testing.T) {
	f, site, litter := newLitterFixture(t, "timeout = 1")
	f.failAWS(func(action string) string {
		return map[string]string{"TerminateInstances": "IncorrectInstanceState", "DeleteLaunchTemplate": "IncorrectState", "RemoveRoleFromInstanceProfile": "LimitExceeded"}[action]
	})
	f.fails(destroyCleanup, "timed out after 1s: instance i-", "cannot be deleted: IncorrectInstanceState")
	// What is stuck holds up no later kind.
	f.remain(site, []string{litter[2], litter[4], litter[5]})

	f.cleanup(site)
	f.succeeds("apply", "0 added, 1 changed")
	f.failAWS(func(action string) string {
		return map[string]string{"DeleteLaunchTemplate": "UnauthorizedOperation", "ListInstanceProfiles": "AccessDenied"}[action]
	})
	f.succeeds(destroyCleanup, "these actions are not allowed: iam:ListInstanceProfiles, ec2:DeleteLaunchTemplate")
	f.remain(site, litter, litter[3], litter[8], litter[9])
}

func TestCleanupIsInertOutsideItsAccount(t *testing.T) {
	f, site, litter := newLitterFixture(t)
	f.provider = `aws = { role_arn = "arn:aws:iam::210987654321:role/other" }`
	f.cleanup(site)
	f.succeeds(destroyCleanup, "skipped, since the provider's credentials are for another account")
	f.settles("it will delete nothing, since the provider's account 210987654321 does not own")

	f.provider = ""
	f.cleanup(site)
	f.succeeds(destroyCleanup, "nothing was looked for")
	f.remain(site, litter, litter...)

	alone := f.another()
	alone.setenv("AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
	alone.cleanup(site)
	alone.settles("the provider has no AWS credentials")
	alone.succeeds("destroy")
	f.remain(site, litter, litter...)
}
