package awsfake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// eksFields is what the refusals read of a request, a cluster or a node group.
type eksFields struct {
	Version, ReleaseVersion, AMIType string
	ResourcesVpcConfig               struct{ SubnetIDs []string }
	ScalingConfig                    *struct{ MinSize, DesiredSize, MaxSize *int }
	EncryptionConfig                 []json.RawMessage
	AccessConfig                     struct{ AuthenticationMode string }
	Force                            bool
}

func fieldsIn(content document) (fields eksFields) {
	text, _ := json.Marshal(content)
	_ = json.Unmarshal(text, &fields) // What is of another shape has none of them.
	return fields
}

func refuseInEKS(w http.ResponseWriter, code, message string) {
	w.Header().Set("x-amzn-ErrorType", code)
	http.Error(w, fmt.Sprintf(`{"message": %q}`, message), http.StatusBadRequest)
}

// What the emulator notes in a cluster's document.
const (
	busyUntil         = "emulatedBusyUntil"
	upgradedByRequest = "emulatedUpgrade"
	// updateTime is shorter than any client's pause before it asks about an update.
	updateTime = 3 * time.Second
)

var needsIdleCluster = regexp.MustCompile(`/(addons|fargate-profiles|node-groups|updates|update-config)$`)

func (f *Front) isBusyFor(r *http.Request) bool {
	until, _ := f.documents["/clusters/"+r.PathValue("cluster")][busyUntil].(time.Time)
	return r.Method == http.MethodPost && needsIdleCluster.MatchString(r.URL.Path) && time.Now().Before(until)
}

// refusing lets through only the writes that EKS would take, by its user guide and API reference.
func (f *Front) refusing(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if f.isBusyFor(r) {
			refuseInEKS(w, "ResourceInUseException", "The cluster has an update in progress")
			return
		}
		complaint := f.complaintAbout(r)
		if complaint != "" {
			refuseInEKS(w, "InvalidParameterException", complaint)
			return
		}
		next(w, r)
	}
}

func (f *Front) complaintAbout(r *http.Request) string {
	name := r.PathValue("cluster")
	if r.Method != http.MethodPost || name == "" {
		return ""
	}
	region := scope.FindStringSubmatch(r.Header.Get("Authorization"))[2]
	cluster := f.clusterFields(region, name)
	request := fieldsIn(readJSON(r))
	switch {
	case strings.Contains(r.URL.Path, "/node-groups"):
		group := input.Merge(f.documents[updatePath.ReplaceAllString(r.URL.Path, "")], readJSON(r))
		return complaintAboutGroup(fieldsIn(group), request.ReleaseVersion, cluster.Version)
	case strings.HasSuffix(r.URL.Path, "/updates"):
		step := minorOf(request.Version) - minorOf(cluster.Version)
		if step != 1 && step != -1 {
			return fmt.Sprintf("Unsupported Kubernetes minor version update from %s to %s", cluster.Version, request.Version)
		}
		// After an upgrade, the module has restarted all pods onto the new kubelet.
		if step < 0 && !request.Force && f.documents["/clusters/"+name][upgradedByRequest] == true {
			return "A rollback readiness insight has the status ERROR: kubelet version skew"
		}
	case cluster.AccessConfig.AuthenticationMode == "API" && request.AccessConfig.AuthenticationMode == "API_AND_CONFIG_MAP":
		return "Unsupported authentication mode update from API to API_AND_CONFIG_MAP"
	case len(request.EncryptionConfig) > 0 && len(cluster.EncryptionConfig) > 0:
		return "Encryption is already enabled, and its key cannot be changed"
	case len(request.ResourcesVpcConfig.SubnetIDs) > 0:
		had := f.zonesOf(region, cluster.ResourcesVpcConfig.SubnetIDs)
		wanted := f.zonesOf(region, request.ResourcesVpcConfig.SubnetIDs)
		if !slices.Equal(had, wanted) {
			return fmt.Sprintf("The subnets are in %s, and must be in exactly %s", wanted, had)
		}
	}
	return ""
}

func complaintAboutGroup(group eksFields, release, clusterVersion string) string {
	version := cmp.Or(group.Version, clusterVersion)
	size := group.ScalingConfig
	hasSizes := size != nil && size.MinSize != nil && size.DesiredSize != nil && size.MaxSize != nil
	switch {
	case minorOf(version) > minorOf(clusterVersion):
		return "A node group cannot be newer than its cluster"
	case strings.HasPrefix(group.AMIType, "AL2_") && minorOf(version) >= 33:
		return "AMI type " + group.AMIType + " is only supported for Kubernetes 1.32 or earlier"
	case strings.HasPrefix(group.AMIType, "AL2") && release != "" && !strings.HasPrefix(release, version+"."):
		return "Release version " + release + " is not valid for Kubernetes " + version
	case hasSizes && (*size.DesiredSize < *size.MinSize || *size.DesiredSize > *size.MaxSize):
		return "The desired size must be between the minimum and the maximum"
	}
	return ""
}

func (f *Front) clusterFields(region, name string) eksFields {
	var answer struct{ Cluster document }
	_ = json.Unmarshal(f.forward(signedRequest("eks", region, http.MethodGet, "/clusters/"+name, "")).Body.Bytes(), &answer) // A missing cluster has no fields.
	return fieldsIn(input.Merge(answer.Cluster, f.documents["/clusters/"+name]))
}

// zonesOf has the VPCs too.
func (f *Front) zonesOf(region string, subnets []string) (places []string) {
	for _, id := range subnets {
		found := f.describeWhere(region, "DescribeSubnets", "subnet-id", id)
		places = slices.Concat(places, Elements(found, "availabilityZone"), Elements(found, "vpcId"))
	}
	return slices.Compact(slices.Sorted(slices.Values(places)))
}

func minorOf(version string) int {
	minor, _ := strconv.Atoi(strings.TrimPrefix(version, "1."))
	return minor
}
