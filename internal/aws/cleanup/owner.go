package cleanup

import (
	"regexp"
	"slices"
	"strings"
)

const (
	clusterTagPrefix = "kubernetes.io/cluster/"
	controllerTag    = "elbv2.k8s.aws/cluster"
	oldControllerTag = "ingress.k8s.aws/cluster"
	cniTag           = "cluster.k8s.amazonaws.com/name"
	csiTag           = "ebs.csi.aws.com/cluster-name"
	// eksTag can be set by AWS alone.
	eksTag      = "aws:eks:cluster-name"
	autoModeTag = "eks:eks-cluster-name"
	regionTag   = "topology.kubernetes.io/region"
)

// namingTags have a cluster's name as their value.
var namingTags = []string{controllerTag, oldControllerTag, cniTag, csiTag, eksTag, autoModeTag, "eks:cluster-name", "karpenter.k8s.aws/cluster"}

// isLeftover tells whether a controller of the cluster made the resource, and nobody else has a share in it.
func (s Scope) isLeftover(t Resource) bool {
	return s.isWithin(t) && !s.isShared(t) && s.hasSignature(t)
}

func (s Scope) isWithin(t Resource) bool { return !t.Kind.hasVPC() || t.VPC != "" && t.VPC == s.VPC }

// reasonToName says why something that is no leftover is worth a word: it looks like a leftover, or will block the VPC.
func (s Scope) reasonToName(t Resource) string {
	switch {
	case !s.isWithin(t):
		return ""
	case t.Tags["GuardDutyManaged"] == "true":
		return "GuardDuty made it, and it blocks the deletion of the VPC until you delete it"
	case s.hasControllersTag(t) && !s.isShared(t):
		return "it has the cluster's tag, but no controller made it"
	}
	return ""
}

// hasControllersTag tells whether the load balancer controller's or Auto Mode's tag names the cluster. That alone proves
// little: users set it too, so that the controller may register targets.
func (s Scope) hasControllersTag(t Resource) bool {
	isTheirKind := t.Kind.balancesLoad() || t.Kind == TargetGroup || t.Kind == SecurityGroup
	return isTheirKind && slices.Contains([]string{t.Tags[controllerTag], t.Tags[oldControllerTag], t.Tags[autoModeTag]}, s.Cluster)
}

var stackTag = regexp.MustCompile(`^((service|ingress|gateway)\.(k8s\.aws|eks\.amazonaws\.com)[^/]*)/stack$`)

// isOfAStack tells whether a resource has the pair of tags by which its controller finds it again.
func isOfAStack(t Resource) bool {
	for name := range t.Tags {
		match := stackTag.FindStringSubmatch(name)
		if match != nil && t.Tags[match[1]+"/resource"] != "" {
			return true
		}
	}
	return false
}

// backedUpBy names the tool whose snapshot, or restored volume, this is. Those copy the tags of their source.
func backedUpBy(t Resource) string {
	for name := range t.Tags {
		switch {
		case strings.HasPrefix(name, "velero.io/"):
			return "Velero"
		case strings.HasPrefix(name, "aws:backup:"):
			return "AWS Backup"
		case strings.HasPrefix(name, "aws:dlm:"):
			return "Data Lifecycle Manager"
		}
	}
	return ""
}

func (s Scope) isShared(t Resource) bool {
	for name, value := range t.Tags {
		if cluster, ok := strings.CutPrefix(name, clusterTagPrefix); ok && (cluster != s.Cluster || value != "owned") {
			return true
		}
		namesOtherCluster := slices.Contains(namingTags, name) && value != s.Cluster
		namesOtherRegion := name == regionTag && value != s.Region
		if namesOtherCluster || namesOtherRegion {
			return true
		}
	}
	return false
}

var profileHash = regexp.MustCompile(`^_[0-9a-f]+$`)

// hasSignature tells whether a resource has the tags and name that its controller gives it. The tag `owned` alone is not
// enough where users set it on resources of their own.
func (s Scope) hasSignature(t Resource) bool {
	owned := t.Tags[clusterTagPrefix+s.Cluster] == "owned"
	names := func(tag string) bool { return t.Tags[tag] == s.Cluster }
	byController := s.hasControllersTag(t) && isOfAStack(t)
	switch t.Kind {
	case Instance, LaunchTemplate:
		return owned && (t.Tags["karpenter.sh/nodepool"] != "" || t.Tags["karpenter.k8s.aws/ec2nodeclass"] != "")
	case ClassicLoadBalancer, LoadBalancer, TargetGroup:
		return byController || owned && t.Tags["kubernetes.io/service-name"] != ""
	case Interface:
		isOfCNI := names(cniTag) && strings.HasPrefix(t.Description, "aws-K8S-")
		isOfResourceController := owned && t.Tags["eks:eni:owner"] == "eks-vpc-resource-controller"
		return isOfCNI || isOfResourceController
	case SecurityGroup:
		// The group that all of a controller's load balancers share is of no stack.
		isBackEnd := t.Tags["elbv2.k8s.aws/resource"] == "backend-sg" || strings.HasPrefix(t.Name, "k8s-")
		// EKS leaves its own group if an interface still had it.
		isOfEKS := names(eksTag) && strings.HasPrefix(t.Name, "eks-cluster-sg-")
		isSharedBackEnd := s.hasControllersTag(t) && isBackEnd
		isMadeForCluster := owned && (isOfEKS || strings.HasPrefix(t.Name, "k8s-elb-"))
		return byController || isSharedBackEnd || isMadeForCluster
	case Volume, Snapshot:
		return owned || names(csiTag)
	case InstanceProfile:
		rest, hasName := strings.CutPrefix(t.Name, s.Cluster)
		hasKarpentersName := hasName && profileHash.MatchString(rest)
		isTaggedOurs := owned && t.Tags[regionTag] == s.Region
		return strings.HasPrefix(t.Path, s.profilePath()) || hasKarpentersName && isTaggedOurs
	case LogGroup:
		return t.ID == LogGroupOf(s.Cluster) && s.cameAfterTheCluster(t)
	}
	return false
}

func (s Scope) profilePath() string { return "/karpenter/" + s.Region + "/" + s.Cluster + "/" }

// LogGroupOf returns the name of the group to which EKS logs.
func LogGroupOf(cluster string) string { return "/aws/eks/" + cluster + "/cluster" }

// cameAfterTheCluster tells whether EKS has made a log group again after the cluster's deletion. It compares with what
// the last refresh saw, since EKS does not say when it deleted a cluster.
func (s Scope) cameAfterTheCluster(group Resource) bool {
	replaced := !s.LogGroupCreated.IsZero() && group.Created.After(s.LogGroupCreated)
	return replaced || !s.GoneAt.IsZero() && group.Created.After(s.GoneAt)
}
