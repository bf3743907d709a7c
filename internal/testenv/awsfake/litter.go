package awsfake

import (
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
)

// Site is a VPC in which controllers are played.
type Site struct {
	Front       *Front
	Region, VPC string
	// Subnets are in two zones or more.
	Subnets []string
	// Err has the calls that failed.
	Err error
}

// NewSite creates a VPC with two subnets.
func (f *Front) NewSite(region string) *Site {
	s := &Site{Front: f, Region: region}
	s.VPC = s.Call("ec2", "CreateVpc", "vpcId", "CidrBlock", "10.0.0.0/16")
	for i, zone := range []string{"a", "c"} {
		cidr := fmt.Sprintf("10.0.%d.0/24", i)
		s.Subnets = append(s.Subnets, s.Call("ec2", "CreateSubnet", "subnetId", "VpcId", s.VPC, "CidrBlock", cidr, "AvailabilityZone", region+zone))
	}
	return s
}

// Call makes a request of the query protocol, and returns the first element of a name in its answer.
func (s *Site) Call(service, action, element string, parameters ...string) string {
	answer := httptest.NewRecorder()
	s.Front.ServeHTTP(answer, queryRequest(service, s.Region, action, parameters))
	if answer.Code != http.StatusOK {
		s.Err = errors.Join(s.Err, fmt.Errorf("%s: %s", action, answer.Body))
	}
	return append(Elements(answer.Body.String(), element), "")[0]
}

// withTags adds tags, each written as key=value, to parameters.
func withTags(prefix string, tags []string, parameters ...string) []string {
	for i, tag := range tags {
		key, value, _ := strings.Cut(tag, "=")
		parameters = append(parameters, fmt.Sprintf("%s.%d.Key", prefix, i+1), key, fmt.Sprintf("%s.%d.Value", prefix, i+1), value)
	}
	return parameters
}

func (s *Site) tag(id string, tags ...string) string {
	if len(tags) > 0 {
		s.Call("ec2", "CreateTags", "", withTags("Tag", tags, "ResourceId.1", id)...)
	}
	return id
}

// SecurityGroup creates one, and returns its id.
func (s *Site) SecurityGroup(name string, tags ...string) string {
	return s.tag(s.Call("ec2", "CreateSecurityGroup", "groupId", "GroupName", name, "GroupDescription", name, "VpcId", s.VPC), tags...)
}

// Allow lets one group in to another.
func (s *Site) Allow(from, to string) {
	s.Call("ec2", "AuthorizeSecurityGroupIngress", "", "GroupId", to, "IpPermissions.1.IpProtocol", "tcp",
		"IpPermissions.1.FromPort", "80", "IpPermissions.1.ToPort", "80", "IpPermissions.1.Groups.1.GroupId", from)
}

// Interface creates one, and returns its id.
func (s *Site) Interface(description, group string, tags ...string) string {
	return s.tag(s.Call("ec2", "CreateNetworkInterface", "networkInterfaceId", "SubnetId", s.Subnets[0], "Description", description, "SecurityGroupId.1", group), tags...)
}

// Balancer creates an application load balancer with its interface, and returns its ARN.
func (s *Site) Balancer(name, group string, tags ...string) string {
	arn := s.Call("elbv2", "CreateLoadBalancer", "LoadBalancerArn",
		withTags("Tags.member", tags, "Name", name, "SecurityGroups.member.1", group, "Subnets.member.1", s.Subnets[0], "Subnets.member.2", s.Subnets[1])...)
	_, described, _ := strings.Cut(arn, ":loadbalancer/")
	s.Interface("ELB "+described, group)
	return arn
}

// TargetGroup creates one for IP targets, and returns its ARN.
func (s *Site) TargetGroup(name string, tags ...string) string {
	return s.Call("elbv2", "CreateTargetGroup", "TargetGroupArn",
		withTags("Tags.member", tags, "Name", name, "Protocol", "HTTP", "Port", "80", "TargetType", "ip", "VpcId", s.VPC)...)
}

// Serve has a load balancer forward to a target group, in which it puts one healthy target.
func (s *Site) Serve(balancer, group, target string) {
	s.Call("elbv2", "CreateListener", "", "LoadBalancerArn", balancer, "Protocol", "HTTP", "Port", "80",
		"DefaultActions.member.1.Type", "forward", "DefaultActions.member.1.TargetGroupArn", group)
	s.Call("elbv2", "RegisterTargets", "", "TargetGroupArn", group, "Targets.member.1.Id", target, "Targets.member.1.Port", "80")
}

// Instance launches one, and returns its id.
func (s *Site) Instance(tags ...string) string {
	return s.tag(s.Call("ec2", "RunInstances", "instanceId", "ImageId", "ami-12345678", "MinCount", "1", "MaxCount", "1", "SubnetId", s.Subnets[0]), tags...)
}

// Volume creates one, and returns its id.
func (s *Site) Volume(tags ...string) string {
	return s.tag(s.Call("ec2", "CreateVolume", "volumeId", "AvailabilityZone", s.Region+"a", "Size", "1"), tags...)
}

// Snapshot creates one of a volume, and returns its id.
func (s *Site) Snapshot(volume string, tags ...string) string {
	return s.tag(s.Call("ec2", "CreateSnapshot", "snapshotId", "VolumeId", volume), tags...)
}

// Endpoint creates one for a gateway service, and returns its id.
func (s *Site) Endpoint(tags ...string) string {
	return s.tag(s.Call("ec2", "CreateVpcEndpoint", "vpcEndpointId", "VpcId", s.VPC, "ServiceName", "com.amazonaws."+s.Region+".s3"), tags...)
}

// ControllersTags are those that the load balancer controller gives what it makes for an Ingress.
func ControllersTags(cluster string) []string {
	return []string{"elbv2.k8s.aws/cluster=" + cluster, "ingress.k8s.aws/stack=shop/web", "ingress.k8s.aws/resource=LoadBalancer"}
}

// Litter leaves one thing of each kind that a cluster's controllers make, and returns what names them. The last is a volume.
func (s *Site) Litter(cluster string) (names []string) {
	owned := "kubernetes.io/cluster/" + cluster + "=owned"
	controller := ControllersTags(cluster)
	front := s.SecurityGroup("k8s-front-"+cluster, controller...)
	back := s.SecurityGroup("k8s-elb-"+cluster, owned)
	s.Allow(front, back)
	s.Allow(back, front)

	classic := "classic-" + cluster
	profile := cluster + "_1234"
	s.Call("elb", "CreateLoadBalancer", "", withTags("Tags.member", []string{owned, "kubernetes.io/service-name=shop/web"}, "LoadBalancerName", classic,
		"Subnets.member.1", s.Subnets[0], "SecurityGroups.member.1", back,
		"Listeners.member.1.Protocol", "TCP", "Listeners.member.1.LoadBalancerPort", "80", "Listeners.member.1.InstancePort", "80")...)
	s.Interface("ELB "+classic, back)
	s.Call("iam", "CreateRole", "", "RoleName", profile, "AssumeRolePolicyDocument", "{}")
	s.Call("iam", "CreateInstanceProfile", "", "InstanceProfileName", profile, "Path", "/karpenter/"+s.Region+"/"+cluster+"/")
	s.Call("iam", "AddRoleToInstanceProfile", "", "InstanceProfileName", profile, "RoleName", profile)

	return []string{
		front, back, classic, profile, s.Balancer("k8s-"+cluster, front, controller...),
		s.TargetGroup("k8s-"+cluster, controller...),
		s.Interface("aws-K8S-i-0", front, "cluster.k8s.amazonaws.com/name="+cluster),
		s.Instance(owned, "karpenter.sh/nodepool=default"),
		s.Call("ec2", "CreateLaunchTemplate", "launchTemplateId", withTags("TagSpecification.1.Tag", []string{owned, "karpenter.k8s.aws/ec2nodeclass=default"},
			"TagSpecification.1.ResourceType", "launch-template", "LaunchTemplateName", "karpenter.k8s.aws/"+cluster, "LaunchTemplateData.ImageId", "ami-12345678")...),
		s.Volume("ebs.csi.aws.com/cluster-name=" + cluster),
	}
}

// Existing returns those of names that AWS still lists.
func (s *Site) Existing(names []string) []string {
	f := s.Front
	f.mu.Lock()
	defer f.mu.Unlock()
	all := f.describeWhere(s.Region, "DescribeInstances", "instance-state-name", "running")
	all += f.describeWhere(s.Region, "DescribeSnapshots", "owner-id", "123456789012")
	for service, actions := range map[string][]string{
		"ec2": {"DescribeSecurityGroups", "DescribeNetworkInterfaces", "DescribeLaunchTemplates", "DescribeVolumes", "DescribeVpcEndpoints"},
		"elb": {"DescribeLoadBalancers"}, "elbv2": {"DescribeLoadBalancers", "DescribeTargetGroups"}, "iam": {"ListInstanceProfiles"},
	} {
		for _, action := range actions {
			all += f.query(service, s.Region, action).Body.String()
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(all, ">"+name+"<") })
}

// Balancing returns the ids of the VPC's security groups, load balancers and target groups.
func (s *Site) Balancing() (ids []string) {
	f := s.Front
	f.mu.Lock()
	defer f.mu.Unlock()
	ids = Elements(f.describeWhere(s.Region, "DescribeSecurityGroups", "vpc-id", s.VPC), "groupId")
	type member struct {
		Balancer string `xml:"LoadBalancerArn"`
		Group    string `xml:"TargetGroupArn"`
		VPC      string `xml:"VpcId"`
	}
	var found struct {
		Balancers []member `xml:"DescribeLoadBalancersResult>LoadBalancers>member"`
		Groups    []member `xml:"DescribeTargetGroupsResult>TargetGroups>member"`
	}
	for _, action := range []string{"DescribeLoadBalancers", "DescribeTargetGroups"} {
		s.Err = errors.Join(s.Err, xml.Unmarshal(f.query("elbv2", s.Region, action).Body.Bytes(), &found))
	}
	for _, item := range slices.Concat(found.Balancers, found.Groups) {
		if item.VPC == s.VPC {
			ids = append(ids, item.Balancer+item.Group)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// FindSite returns the VPC of a name.
func (f *Front) FindSite(region, name string) *Site {
	f.mu.Lock()
	defer f.mu.Unlock()
	vpc := append(Elements(f.describeWhere(region, "DescribeVpcs", "tag:Name", name), "vpcId"), "")[0]
	return &Site{Front: f, Region: region, VPC: vpc, Subnets: Elements(f.describeWhere(region, "DescribeSubnets", "vpc-id", vpc), "subnetId")}
}

// AddLogGroup creates the group to which EKS logs, as EKS does.
func (f *Front) AddLogGroup(region, cluster string) error {
	return f.callLogs(region, "CreateLogGroup", cluster)
}

// DeleteLogGroup deletes that group, and fails if there is none.
func (f *Front) DeleteLogGroup(region, cluster string) error {
	return f.callLogs(region, "DeleteLogGroup", cluster)
}

func (f *Front) callLogs(region, action, cluster string) error {
	request := signedRequest("logs", region, http.MethodPost, "/", `{"logGroupName": "/aws/eks/`+cluster+`/cluster"}`)
	request.Header.Set("X-Amz-Target", "Logs_20140328."+action)
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	return f.expect(request, http.StatusOK)
}
