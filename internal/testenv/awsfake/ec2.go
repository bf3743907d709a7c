package awsfake

import (
	"crypto/rand"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// query sends moto an action of the query protocol, whose parameters are pairs of name and value.
func (f *Front) query(service, region, action string, parameters ...string) *httptest.ResponseRecorder {
	return f.forward(queryRequest(service, region, action, parameters))
}

var queryVersions = map[string]string{"ec2": "2016-11-15", "iam": "2010-05-08", "elb": "2012-06-01", "elbv2": "2015-12-01"}

func queryRequest(service, region, action string, parameters []string) *http.Request {
	form := url.Values{"Action": {action}, "Version": {queryVersions[service]}}
	for i := 0; i < len(parameters); i += 2 {
		form.Set(parameters[i], parameters[i+1])
	}
	if strings.HasPrefix(service, "elb") {
		service = "elasticloadbalancing"
	}
	request := signedRequest(service, region, http.MethodPost, "/", form.Encode())
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

// Elements returns the text of each element of a name in an answer.
func Elements(answer, name string) (texts []string) {
	for _, match := range regexp.MustCompile("<"+name+">([^<]*)</").FindAllStringSubmatch(answer, -1) {
		texts = append(texts, match[1])
	}
	return texts
}

func (f *Front) describeWhere(region, action, filter, value string) string {
	return f.query("ec2", region, action, "Filter.1.Name", filter, "Filter.1.Value.1", value).Body.String()
}

func (f *Front) interfacesWhere(region, filter, value string) []string {
	return Elements(f.describeWhere(region, "DescribeNetworkInterfaces", filter, value), "networkInterfaceId")
}

func refuseInEC2(w http.ResponseWriter, code, message string) {
	http.Error(w, fmt.Sprintf("<Response><Errors><Error><Code>%s</Code><Message>%s</Message></Error></Errors></Response>", code, message), http.StatusBadRequest)
}

// ownTags are those of a launch template itself, which moto repeats among those that it gives to instances.
var ownTags = regexp.MustCompile(`(?s)<item>\s*<resourceType>launch-template</resourceType>.*?</tagSet>\s*</item>`)

// garbledState is that of a subnet's IPv6 range, which moto prints as a Python dictionary.
var garbledState = regexp.MustCompile(`<state>\{[^<]*associated[^<]*</state>`)

func (f *Front) serveEC2(w http.ResponseWriter, r *http.Request, region string, form url.Values) {
	switch action := form.Get("Action"); {
	case f.hasDependents(region, form):
		refuseInEC2(w, "DependencyViolation", "The resource has dependencies and cannot be deleted.")
	case action == "DeleteNetworkInterface" && f.belongsToBalancer(region, form.Get("NetworkInterfaceId")):
		refuseInEC2(w, "InvalidParameterValue", "The network interface is currently in use.")
	case action == "DeleteNatGateway":
		f.removeInterfaces(region, Elements(f.query("ec2", region, "DescribeNatGateways", "NatGatewayId.1", form.Get("NatGatewayId")).Body.String(), "networkInterfaceId"))
		f.forward(r)
		// Saying "not found" after a deletion spares hashicorp/aws minutes of waiting.
		refuseInEC2(w, "NatGatewayNotFound", "")
	case action == "DescribeVpcEndpoints" && form.Has("VpcEndpointId.1"):
		// moto keeps a deleted endpoint for ever, and hashicorp/aws waits until it is not found.
		if answer := f.forward(r); strings.Contains(answer.Body.String(), "<state>deleted<") {
			refuseInEC2(w, "InvalidVpcEndpointId.NotFound", "")
		} else {
			relay(w, answer)
		}
	case action == "CreateVpcEndpointServiceConfiguration":
		f.endpointServices = append(f.endpointServices, form.Get("NetworkLoadBalancerArn.1"))
		f.moto.ServeHTTP(w, r)
	case action == "TerminateInstances":
		attached := Elements(f.query("ec2", region, "DescribeInstances", "InstanceId.1", form.Get("InstanceId.1")).Body.String(), "networkInterfaceId")
		f.moto.ServeHTTP(w, r)
		f.removeInterfaces(region, attached)
	case action == "DescribeLaunchTemplateVersions":
		answer := f.forward(r)
		_, _ = w.Write(ownTags.ReplaceAll(answer.Body.Bytes(), nil))
	case action == "DescribeSubnets" && form.Has("SubnetId.1"):
		answer := f.forward(r)
		w.WriteHeader(answer.Code)
		_, _ = w.Write(garbledState.ReplaceAll(answer.Body.Bytes(), []byte("<state>associated</state>")))
	case form.Has("NextToken"):
		f.writePage(w, f.pages[form.Get("NextToken")])
	case form.Has("MaxResults"):
		f.writeFirstPage(w, f.forward(r))
	default:
		f.moto.ServeHTTP(w, r)
	}
}

// hasDependents is true for the deletions that AWS refuses and moto allows.
func (f *Front) hasDependents(region string, form url.Values) bool {
	switch form.Get("Action") {
	case "DeleteSubnet":
		return len(f.interfacesWhere(region, "subnet-id", form.Get("SubnetId"))) > 0
	case "DeleteVpc":
		groups := Elements(f.describeWhere(region, "DescribeSecurityGroups", "vpc-id", form.Get("VpcId")), "groupDescription")
		return len(groups) > 1 || len(f.interfacesWhere(region, "vpc-id", form.Get("VpcId"))) > 0
	case "DeleteSecurityGroup":
		id := form.Get("GroupId")
		namedInRules := strings.Count(f.query("ec2", region, "DescribeSecurityGroups").Body.String(), "<groupId>"+id+"<") >
			strings.Count(f.query("ec2", region, "DescribeSecurityGroups", "GroupId.1", id).Body.String(), "<groupId>"+id+"<")
		return namedInRules || len(f.interfacesWhere(region, "group-id", id)) > 0
	}
	return false
}

func (f *Front) belongsToBalancer(region, id string) bool {
	return strings.Contains(f.describeWhere(region, "DescribeNetworkInterfaces", "network-interface-id", id), "<description>ELB ")
}

func (f *Front) removeInterfaces(region string, ids []string) {
	for _, id := range ids {
		f.query("ec2", region, "DeleteNetworkInterface", "NetworkInterfaceId", id)
	}
}

// lingerTime is how long a load balancer's interfaces outlive it.
const lingerTime = 2 * time.Second

func (f *Front) deleteBalancer(w http.ResponseWriter, r *http.Request, region string, form url.Values) {
	_, name, _ := strings.Cut(form.Get("LoadBalancerArn"), ":loadbalancer/")
	answer := f.forward(r)
	relay(w, answer)
	if answer.Code == http.StatusOK {
		time.AfterFunc(lingerTime, func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.removeInterfaces(region, f.interfacesWhere(region, "description", "ELB "+name+form.Get("LoadBalancerName")))
		})
	}
}

// listing is an answer of EC2's that has one list.
type listing struct {
	XMLName xml.Name
	Lists   []struct {
		XMLName xml.Name
		Items   []struct {
			Content string `xml:",innerxml"`
		} `xml:"item"`
	} `xml:",any"`
}

// page is what is left of a listing.
type page struct {
	list  string
	items []string
}

// pageItems is few, as EC2 may return fewer than were asked for.
const pageItems = 2

func (f *Front) writeFirstPage(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	var whole listing
	_ = xml.Unmarshal(answer.Body.Bytes(), &whole) // What is no listing is relayed.
	for _, list := range whole.Lists {
		if len(list.Items) > pageItems {
			first := page{list: list.XMLName.Local}
			for _, item := range list.Items {
				first.items = append(first.items, "<item>"+item.Content+"</item>")
			}
			f.writePage(w, first)
			return
		}
	}
	relay(w, answer)
}

func (f *Front) writePage(w http.ResponseWriter, p page) {
	next := ""
	if len(p.items) > pageItems {
		token := rand.Text()
		f.pages[token] = page{p.list, p.items[pageItems:]}
		p.items = p.items[:pageItems]
		next = "<nextToken>" + token + "</nextToken>"
	}
	_, _ = fmt.Fprintf(w, "<Response><%[1]s>%[2]s</%[1]s>%[3]s</Response>", p.list, strings.Join(p.items, ""), next)
}
