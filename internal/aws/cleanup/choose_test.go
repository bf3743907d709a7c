package cleanup

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

type tags = map[string]string

var goneAt = time.Unix(1000, 0)

func scopeOf(cluster string) Scope {
	return Scope{Cluster: cluster, Region: "eu-west-1", VPC: "vpc-1", DeleteVolumes: true, KeepTag: "keep", GoneAt: goneAt}
}

// litterOf returns one of each resource that a cluster's controllers make.
func litterOf(cluster, region string) []Resource {
	own := func(key, value string) tags { return tags{"kubernetes.io/cluster/" + cluster: "owned", key: value} }
	stack := func(key, prefix string) tags {
		return tags{key: cluster, prefix + "/stack": "a/b", prefix + "/resource": "c"}
	}
	return []Resource{
		{Kind: Instance, Tags: own("karpenter.sh/nodepool", "default")},
		{Kind: ClassicLoadBalancer, Tags: own("kubernetes.io/service-name", "a/b")},
		{Kind: LoadBalancer, Tags: stack("elbv2.k8s.aws/cluster", "service.k8s.aws")},
		{Kind: LoadBalancer, Tags: stack("elbv2.k8s.aws/cluster", "gateway.k8s.aws.nlb")},
		{Kind: SecurityGroup, Tags: stack("eks:eks-cluster-name", "ingress.eks.amazonaws.com")},
		{Kind: SecurityGroup, Name: "k8s-traffic-a-1", Tags: tags{"eks:eks-cluster-name": cluster}},
		{Kind: LoadBalancer, Tags: stack("ingress.k8s.aws/cluster", "ingress.k8s.aws")},
		{Kind: TargetGroup, Tags: own("kubernetes.io/service-name", "a/b")},
		{Kind: Interface, Description: "aws-K8S-i-1", Tags: tags{"cluster.k8s.amazonaws.com/name": cluster}},
		{Kind: Interface, Tags: own("eks:eni:owner", "eks-vpc-resource-controller")},
		{Kind: SecurityGroup, Name: "k8s-elb-a1", Tags: own("Name", "x")},
		{Kind: SecurityGroup, Name: "eks-cluster-sg-" + cluster + "-1", Tags: own("aws:eks:cluster-name", cluster)},
		{Kind: SecurityGroup, Tags: tags{"elbv2.k8s.aws/cluster": cluster, "elbv2.k8s.aws/resource": "backend-sg"}},
		{Kind: Volume, Tags: tags{"ebs.csi.aws.com/cluster-name": cluster}},
		{Kind: Snapshot, Tags: own("ebs.csi.aws.com/cluster", "true")},
		{Kind: LaunchTemplate, Tags: own("karpenter.k8s.aws/ec2nodeclass", "default")},
		{Kind: InstanceProfile, Path: "/karpenter/" + region + "/" + cluster + "/0f/", Tags: tags{}},
		{Kind: InstanceProfile, Name: cluster + "_123", Tags: own("topology.kubernetes.io/region", region)},
	}
}

// usersThings have the tags that users copy from guides.
func usersThings(kind Kind) []Resource {
	resources := []Resource{{Tags: tags{}}, {Tags: tags{"karpenter.sh/discovery": "demo"}}, {Tags: tags{"ebs.csi.aws.com/cluster": "true"}},
		{Tags: tags{"elbv2.k8s.aws/cluster": "demo"}}, {Tags: tags{"eks:eks-cluster-name": "demo"}}, {Tags: tags{"elbv2.k8s.aws/cluster": "demo", "service.k8s.aws/stack": "a/b"}},
		{Tags: tags{"kubernetes.io/cluster/demo": "owned", "velero.io/backup": "nightly"}},
		{Name: "k8s-elb-mine", Description: "aws-K8S-mine", Tags: tags{"kubernetes.io/cluster/demo": "shared", "kubernetes.io/service-name": "a/b"}}}
	if kind != Volume && kind != Snapshot {
		resources = append(resources, Resource{Name: "demo_nodes", Tags: tags{"kubernetes.io/cluster/demo": "owned", "topology.kubernetes.io/region": "eu-west-1"}})
	}
	for i := range resources {
		resources[i].Kind = kind
	}
	return resources
}

func pick[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }

// randomThing returns a resource, and whether it may be deleted as far as it alone tells.
func randomThing(random *rand.Rand) (t Resource, mayGo bool) {
	t = pick(random, litterOf("demo", "eu-west-1"))
	t.VPC = "vpc-1"
	switch random.IntN(9) {
	case 0:
		t = pick(random, litterOf(pick(random, []string{"demo2", "dem", "Demo", "demo_1", "other"}), "eu-west-1"))
		t.VPC = "vpc-1"
	case 1:
		t = pick(random, usersThings(Kind(random.IntN(int(LogGroup)))))
		t.VPC = "vpc-1"
	case 2:
		maps.Copy(t.Tags, pick(random, []tags{{"kubernetes.io/cluster/demo": "shared"}, {"kubernetes.io/cluster/other": "owned"}, {"eks:eks-cluster-name": "other"}, {"keep": ""}}))
	case 3:
		t.VPC = pick(random, []string{"vpc-2", ""})
		mayGo = !t.Kind.hasVPC()
	case 4:
		t = pick(random, litterOf("demo", "us-east-1")[16:])
	case 5:
		*pick(random, []*bool{&t.Attached, &t.Managed, &t.Protected}) = true
	default:
		mayGo = true
	}
	return t, mayGo
}

func TestOnlyTheClustersOwnLitterIsChosen(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 1))
		scope := scopeOf("demo")
		resources := make([]Resource, 20)
		mayGo := map[string]bool{}
		scope.DeleteVolumes = random.IntN(2) == 0
		for i := range resources {
			thing, isOurs := randomThing(random)
			thing.ID = fmt.Sprint(i)
			resources[i] = thing
			mayGo[thing.ID] = isOurs && (scope.DeleteVolumes || thing.Kind != Volume && thing.Kind != Snapshot)
		}
		used := map[string]bool{}
		for i := range resources {
			if other := pick(random, resources); other.Kind > resources[i].Kind {
				resources[i].Uses = []string{other.ID}
				used[other.ID] = true
			}
		}
		verdicts := map[string]Verdict{}
		for _, choice := range Choose(scope, Listing{Things: resources}) {
			verdicts[choice.ID] = choice.Verdict
		}
		for _, thing := range resources {
			deleted := verdicts[thing.ID] == Delete
			if deleted && !mayGo[thing.ID] || !deleted && mayGo[thing.ID] && !used[thing.ID] {
				t.Fatalf("seed %d: deletion of %#v is %t", seed, thing, deleted)
			}
			if verdicts[thing.ID] == Keep && slices.ContainsFunc(thing.Uses, func(id string) bool { return verdicts[id] == Delete }) {
				t.Fatalf("seed %d: %#v stays, and what it uses is deleted", seed, thing)
			}
		}
	}
}

func TestLogGroupGoesOnlyIfItCameAfterTheCluster(t *testing.T) {
	for _, c := range []struct {
		seen, created int64
		goes          bool
	}{{0, 999, false}, {0, 1001, true}, {500, 500, false}, {500, 999, true}} {
		scope := scopeOf("demo")
		if c.seen > 0 {
			scope.LogGroupCreated = time.Unix(c.seen, 0)
		}
		if chosen := Choose(scope, Listing{Things: []Resource{{Kind: LogGroup, ID: "/aws/eks/demo/cluster", Created: time.Unix(c.created, 0)}}}); len(chosen) == 1 != c.goes {
			t.Errorf("%+v gave %v", c, chosen)
		}
	}
}

func TestInterfacesOfADeletedBalancerAreAwaited(t *testing.T) {
	resources := []Resource{
		{Kind: Interface, ID: "lingering", VPC: "vpc-1", Description: "ELB app/gone/1", Uses: []string{"sg"}, Managed: true},
		{Kind: Interface, ID: "foreign", VPC: "vpc-1", Description: "ELB app/other/1", Managed: true},
		{Kind: SecurityGroup, ID: "sg", VPC: "vpc-1", Name: "k8s-a", Tags: tags{"elbv2.k8s.aws/cluster": "demo"}},
	}
	if got := Choose(scopeOf("demo"), Listing{Things: resources}); len(got) != 2 || got[0].Verdict != Await || got[1].Verdict != Delete {
		t.Fatalf("%#v", got)
	}
}

func TestWhatStaysForTheSakeOfAnother(t *testing.T) {
	litter := func(index int, id string) Resource {
		thing := litterOf("demo", "eu-west-1")[index]
		thing.ID = id
		thing.VPC = "vpc-1"
		return thing
	}
	instance := litter(0, "instance")
	balancer := litter(2, "balancer")
	group := litter(4, "group")
	instance.Addresses = []string{"10.0.0.1"}
	instance.TakesAlong = []string{"disk"}
	balancer.Healthy = []string{"10.0.0.1"}
	keptDisk := Resource{Kind: Volume, ID: "disk", Tags: tags{"keep": ""}}
	keptGroup := Resource{Kind: SecurityGroup, ID: "kept", Tags: tags{"keep": ""}, Peers: []string{"group"}}
	for name, c := range map[string]struct {
		resources []Resource
		verdicts  []Verdict
	}{
		"a target elsewhere":     {[]Resource{balancer}, []Verdict{Keep}},
		"a target that goes":     {[]Resource{instance, balancer}, []Verdict{Delete, Delete}},
		"a kept root volume":     {[]Resource{instance, balancer, keptDisk}, []Verdict{Keep, Keep}},
		"a rule of a kept group": {[]Resource{group, keptGroup}, []Verdict{Keep}},
	} {
		var verdicts []Verdict
		for _, choice := range Choose(scopeOf("demo"), Listing{Things: c.resources}) {
			verdicts = append(verdicts, choice.Verdict)
		}
		if !slices.Equal(verdicts, c.verdicts) {
			t.Errorf("%s: %v", name, verdicts)
		}
	}
}
