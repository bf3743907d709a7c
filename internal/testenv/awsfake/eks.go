package awsfake

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

func (f *Front) eksRoutes() *http.ServeMux {
	const addon, entry = "/clusters/{cluster}/addons/{name}", "/clusters/{cluster}/access-entries/{name}"
	const group, identity = "/clusters/{cluster}/node-groups/{name}", "/clusters/{cluster}/pod-identity-associations"
	mux := http.NewServeMux()
	for pattern, handler := range map[string]http.HandlerFunc{
		"/":                                                    func(w http.ResponseWriter, r *http.Request) { f.moto.ServeHTTP(w, r) },
		"POST /clusters":                                       f.createCluster,
		"GET /clusters/{cluster}":                              func(w http.ResponseWriter, r *http.Request) { f.describe(w, f.forward(r)) },
		"DELETE /clusters/{cluster}":                           f.deleteCluster,
		"POST /clusters/{cluster}/updates":                     f.updateCluster,
		"POST /clusters/{cluster}/update-config":               f.updateCluster,
		"GET /clusters/{cluster}/updates/{id}":                 func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, finishedUpdate) },
		"POST /clusters/{cluster}/fargate-profiles":            f.createFargateProfile,
		"POST /clusters/{cluster}/encryption-config/associate": f.updateCluster,
		"GET /addons/supported-versions":                       addonVersions,
		"POST /clusters/{cluster}/addons":                      f.create("addon", "addonName", document{"status": "ACTIVE"}),
		"POST /clusters/{cluster}/access-entries":              f.create("accessEntry", "principalArn", document{"type": "STANDARD", "username": "emulated"}),
		"GET " + addon:                                         f.stored("addon"),
		"DELETE " + addon:                                      f.stored("addon"),
		"POST " + addon + "/update":                            f.stored("addon"),
		entry:                                                  f.stored("accessEntry"),
		entry + "/access-policies":                             f.accessPolicies,
		"DELETE " + entry + "/access-policies/{policy}":        f.accessPolicies,
		"POST /clusters/{cluster}/node-groups":                 f.create("nodegroup", "nodegroupName", document{"status": "ACTIVE", "releaseVersion": "emulated"}),
		group:                                                  f.stored("nodegroup"),
		"POST " + group + "/{update}":                          f.stored("nodegroup"),
		"POST " + identity:                                     f.create("association", "associationId", document{}),
		identity + "/{name}":                                   f.stored("association"),
		"/tags/{arn...}":                                       f.tag,
	} {
		mux.HandleFunc(pattern, f.refusing(handler))
	}
	return mux
}

var finishedUpdate = document{"update": document{"id": "1", "status": "Successful"}}

func notFound(w http.ResponseWriter) {
	w.Header().Set("x-amzn-ErrorType", "ResourceNotFoundException")
	http.Error(w, `{"message": "not found"}`, http.StatusNotFound)
}

func (f *Front) createCluster(w http.ResponseWriter, r *http.Request) {
	request := readJSON(r)
	answer := f.forward(r)
	if answer.Code == http.StatusOK {
		// Tagging a group that moto does not have hangs hashicorp/aws.
		group := f.query("ec2", scope.FindStringSubmatch(r.Header.Get("Authorization"))[2], "CreateSecurityGroup",
			"GroupDescription", "eks", "GroupName", fmt.Sprint("eks-", time.Now().UnixNano()))
		access, _ := request["accessConfig"].(document)
		f.documents[fmt.Sprint("/clusters/", request["name"])] = document{
			"endpoint": cmp.Or(f.endpoints[fmt.Sprint(request["name"])], f.endpoints[""]), "certificateAuthority": document{"data": f.ca},
			"accessConfig": document{"authenticationMode": access["authenticationMode"]}, "upgradePolicy": request["upgradePolicy"],
			"zonalShiftConfig": request["zonalShiftConfig"],
			// moto gives every cluster the same issuer.
			"identity":           document{"oidc": document{"issuer": fmt.Sprint("https://oidc.eks.invalid/id/", request["name"])}},
			"resourcesVpcConfig": document{"clusterSecurityGroupId": Elements(group.Body.String(), "groupId")[0]},
		}
	}
	f.describe(w, answer)
}

func (f *Front) describe(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	var content struct{ Cluster document }
	if json.Unmarshal(answer.Body.Bytes(), &content) != nil || content.Cluster == nil {
		relay(w, answer)
		return
	}
	writeJSON(w, document{"cluster": input.Merge(content.Cluster, f.documents[fmt.Sprint("/clusters/", content.Cluster["name"])])})
}

func (f *Front) deleteCluster(w http.ResponseWriter, r *http.Request) {
	hasNodes := slices.ContainsFunc(slices.Collect(maps.Keys(f.documents)), func(path string) bool { return strings.HasPrefix(path, r.URL.Path+"/node-groups/") })
	if hasNodes || f.documents[r.URL.Path]["deletionProtection"] == true {
		w.Header().Set("x-amzn-ErrorType", "InvalidRequestException")
		http.Error(w, `{"message": "the cluster has node groups or deletion protection"}`, http.StatusBadRequest)
		return
	}
	if answer := f.forward(r); answer.Code != http.StatusOK {
		relay(w, answer)
		return
	}
	maps.DeleteFunc(f.documents, func(path string, _ document) bool { return strings.HasPrefix(path+"/", r.URL.Path+"/") })
	notFound(w)
}

func (f *Front) updateCluster(w http.ResponseWriter, r *http.Request) {
	path := "/clusters/" + r.PathValue("cluster")
	request := readJSON(r)
	f.documents[path] = input.Merge(f.documents[path], request)
	if strings.HasSuffix(r.URL.Path, "/updates") {
		f.documents[path][upgradedByRequest] = true
	}
	isSwitch := request["computeConfig"] != nil || request["zonalShiftConfig"] != nil || request["deletionProtection"] != nil
	if isSwitch {
		f.documents[path][busyUntil] = time.Now().Add(updateTime)
		f.updated = append(f.updated, r.URL.Path)
		writeJSON(w, document{"update": document{"id": "1", "status": "InProgress"}})
		return
	}
	f.updated = append(f.updated, r.URL.Path)
	writeJSON(w, finishedUpdate)
}

func (f *Front) createFargateProfile(w http.ResponseWriter, r *http.Request) {
	f.created = append(f.created, fmt.Sprint(r.URL.Path, "/", readJSON(r)["fargateProfileName"]))
	f.moto.ServeHTTP(w, r)
}

// addonVersions gives each add-on a default version that follows the cluster's.
func addonVersions(w http.ResponseWriter, r *http.Request) {
	version := r.URL.Query().Get("kubernetesVersion")
	writeJSON(w, document{"addons": []document{{"addonName": r.URL.Query().Get("addonName"), "addonVersions": []document{{
		"addonVersion": "v" + version + ".0-eksbuild.1", "compatibilities": []document{{"clusterVersion": version, "defaultVersion": true}},
	}}}}})
}

func (f *Front) create(kind, nameField string, defaults document) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		content := input.Merge(defaults, readJSON(r))
		if content[nameField] == nil {
			content[nameField] = fmt.Sprint("a-", len(f.created))
		}
		path := fmt.Sprint(r.URL.Path, "/", content[nameField])
		if f.documents[path] != nil {
			w.Header().Set("x-amzn-ErrorType", "ResourceInUseException")
			http.Error(w, `{"message": "exists"}`, http.StatusConflict)
			return
		}
		content["clusterName"] = r.PathValue("cluster")
		content["createdAt"] = time.Now().Unix()
		content["modifiedAt"] = time.Now().Unix()
		content[kind+"Arn"] = "arn:aws:eks:emulated:123456789012:" + path
		if kind == "nodegroup" {
			region := scope.FindStringSubmatch(r.Header.Get("Authorization"))[2]
			content["nodegroupArn"] = fmt.Sprintf("arn:aws:eks:%s:123456789012:nodegroup/%s/%s/1", region, r.PathValue("cluster"), content[nameField])
		}
		f.documents[path] = content
		f.created = append(f.created, path)
		writeJSON(w, document{kind: content})
	}
}

var updatePath = regexp.MustCompile(`/update(-config|-version)?$`)

// stored reads, updates or deletes what create has made.
func (f *Front) stored(kind string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		path := updatePath.ReplaceAllString(r.URL.Path, "")
		content := f.documents[path]
		if content == nil {
			notFound(w)
			return
		}
		maps.Copy(content, readJSON(r))
		if path != r.URL.Path {
			f.updated = append(f.updated, path)
		}
		if r.Method == http.MethodDelete {
			delete(f.documents, path)
		}
		writeJSON(w, input.Merge(finishedUpdate, document{kind: content}))
	}
}

func (f *Front) accessPolicies(w http.ResponseWriter, r *http.Request) {
	entry := f.documents["/clusters/"+r.PathValue("cluster")+"/access-entries/"+r.PathValue("name")]
	if entry == nil {
		notFound(w)
		return
	}
	policies, _ := entry["policies"].([]document)
	policies = slices.DeleteFunc(policies, func(policy document) bool { return policy["policyArn"] == r.PathValue("policy") })
	if r.Method == http.MethodPost {
		policies = append(policies, input.Merge(readJSON(r), document{"associatedAt": 1, "modifiedAt": 1}))
	}
	entry["policies"] = policies
	writeJSON(w, document{"associatedAccessPolicies": policies})
}

func (f *Front) tag(w http.ResponseWriter, r *http.Request) {
	_, path, _ := strings.Cut(r.PathValue("arn"), ":emulated:123456789012:")
	if _, group, isGroup := strings.Cut(r.PathValue("arn"), ":nodegroup/"); isGroup {
		parts := strings.Split(group, "/")
		path = "/clusters/" + parts[0] + "/node-groups/" + parts[1]
	}
	content := f.documents[path]
	if content == nil {
		f.moto.ServeHTTP(w, r)
		return
	}
	maps.Copy(content, input.Merge(content, readJSON(r)))
	tags, _ := content["tags"].(document)
	for _, key := range r.URL.Query()["tagKeys"] {
		delete(tags, key)
	}
	writeJSON(w, document{"tags": tags})
}

// Created returns the paths of a cluster's add-ons, access entries and Fargate profiles, in the order of their creation.
func (f *Front) Created(cluster string) []string { return f.pathsOf(cluster, &f.created) }

// Updated returns the paths of what was updated, in order. That of the cluster's own version is "updates".
func (f *Front) Updated(cluster string) []string { return f.pathsOf(cluster, &f.updated) }

func (f *Front) pathsOf(cluster string, log *[]string) (paths []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, path := range *log {
		if rest, ok := strings.CutPrefix(path, "/clusters/"+cluster+"/"); ok {
			paths = append(paths, rest)
		}
	}
	return paths
}

func (f *Front) callEKS(region, method, path, body string, expected int) error {
	return f.expect(signedRequest("eks", region, method, path, body), expected)
}

func (f *Front) expect(request *http.Request, expected int) error {
	answer := httptest.NewRecorder()
	f.ServeHTTP(answer, request)
	if answer.Code != expected {
		return errors.New(answer.Body.String())
	}
	return nil
}

// AddCluster creates a bare cluster.
func (f *Front) AddCluster(region, name string) error {
	return f.callEKS(region, http.MethodPost, "/clusters",
		fmt.Sprintf(`{"name": %q, "roleArn": "arn:aws:iam::123456789012:role/eks", "resourcesVpcConfig": {"subnetIds": []}}`, name), http.StatusOK)
}

// MoveCluster changes a cluster's endpoint.
func (f *Front) MoveCluster(region, name, endpoint string) error {
	return f.callEKS(region, http.MethodPost, "/clusters/"+name+"/update-config", fmt.Sprintf(`{"endpoint": %q}`, endpoint), http.StatusOK)
}

// SetVersion changes a cluster's version behind Terraform's back, as EKS does at the end of support.
func (f *Front) SetVersion(region, name, version string) error {
	return f.callEKS(region, http.MethodPost, "/clusters/"+name+"/update-config", fmt.Sprintf(`{"version": %q}`, version), http.StatusOK)
}

// SetStatus changes a cluster's status.
func (f *Front) SetStatus(region, name, status string) error {
	return f.callEKS(region, http.MethodPost, "/clusters/"+name+"/update-config", fmt.Sprintf(`{"status": %q}`, status), http.StatusOK)
}

// DeleteCluster deletes a cluster behind Terraform's back.
func (f *Front) DeleteCluster(region, name string) error {
	return f.callEKS(region, http.MethodDelete, "/clusters/"+name, "", http.StatusNotFound)
}

// EnableZonalShift does so behind Terraform's back.
func (f *Front) EnableZonalShift(region, name string) error {
	return f.callEKS(region, http.MethodPost, "/clusters/"+name+"/update-config", `{"zonalShiftConfig": {"enabled": true}}`, http.StatusOK)
}

// DeleteNodeGroup deletes one behind Terraform's back.
func (f *Front) DeleteNodeGroup(region, cluster, name string) error {
	return f.callEKS(region, http.MethodDelete, "/clusters/"+cluster+"/node-groups/"+name, "", http.StatusOK)
}
