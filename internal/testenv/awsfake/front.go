// Package awsfake stands before moto and supplies what it lacks or gets wrong: parts of EKS, all of Route 53,
// the check of EKS tokens, refused deletions, paging, and the litter of controllers.
package awsfake

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"time"
)

// The credentials that the front knows, besides those of assumed roles.
const (
	AccessKey = "AKIAEMULATORONLY0000"
	SecretKey = "emulator-only"
	// RegistryPassword is what both kinds of ECR hand out.
	RegistryPassword = "ecr-login"
)

// Front is the endpoint for every AWS service.
type Front struct {
	Route53 *Route53
	eks     *http.ServeMux

	mu         sync.Mutex
	moto       http.Handler
	endpoints  map[string]string
	ca         string
	secrets    map[string]string
	tokenLives map[string]time.Duration
	// documents holds, by their path, add-ons, access entries and what is laid over moto's clusters.
	documents map[string]document
	created   []string
	updated   []string
	// endpointServices has the ARNs of the load balancers that are behind one.
	endpointServices []string
	faults           map[string]Fault
	pages            map[string]page
}

// document is a JSON object of AWS's.
type document = map[string]any

// New returns a front without moto.
func New() *Front {
	f := &Front{
		Route53: newRoute53(), endpoints: map[string]string{}, secrets: map[string]string{AccessKey: SecretKey},
		tokenLives: map[string]time.Duration{}, documents: map[string]document{}, faults: map[string]Fault{}, pages: map[string]page{},
	}
	f.moto = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "moto was not started", http.StatusNotImplemented)
	})
	f.eks = f.eksRoutes()
	return f
}

// SetMoto says where moto listens.
func (f *Front) SetMoto(address string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.moto = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
}

// SetEndpoint gives the API server that a cluster will report once it is created. The name "" sets the default.
func (f *Front) SetEndpoint(cluster, url, caPEM string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endpoints[cluster] = url
	f.ca = base64.StdEncoding.EncodeToString([]byte(caPEM))
}

var (
	scope        = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/([^/]+)/`)
	assumedLogin = regexp.MustCompile(`(?s)<AccessKeyId>(.*?)</AccessKeyId>|<SecretAccessKey>(.*?)</SecretAccessKey>`)
)

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	form, _ := url.ParseQuery(string(body))
	var accessKey, region, service string
	if match := scope.FindStringSubmatch(r.Header.Get("Authorization")); match != nil {
		accessKey = match[1]
		region = match[2]
		service = match[3]
	}
	if service == "route53" {
		f.Route53.ServeHTTP(w, r)
		return
	}
	// moto is not safe under concurrent requests either.
	f.mu.Lock()
	defer f.mu.Unlock()
	login := document{"authorizationToken": base64.StdEncoding.EncodeToString([]byte("AWS:" + RegistryPassword))}
	switch action := form.Get("Action"); {
	case f.fails(w, accessKey, service, cmp.Or(action, r.Method+" "+r.URL.Path)):
	case service == "ec2":
		f.serveEC2(w, r, region, form)
	case action == "DeleteLoadBalancer" && slices.Contains(f.endpointServices, form.Get("LoadBalancerArn")):
		refuseQuery(w, http.StatusBadRequest, "ResourceInUse")
	case action == "DeleteLoadBalancer":
		f.deleteBalancer(w, r, region, form)
	case f.conflictsInIAM(region, action, form.Get("RoleName"), form.Get("InstanceProfileName")):
		refuseQuery(w, http.StatusConflict, "DeleteConflict")
	case service == "eks":
		f.eks.ServeHTTP(w, r)
	case service == "ecr":
		writeJSON(w, document{"authorizationData": []document{login}})
	case service == "ecr-public":
		writeJSON(w, document{"authorizationData": login})
	// Saying "not found" after a deletion spares hashicorp/aws minutes of waiting.
	case r.Header.Get("X-Amz-Target") == "AmazonSQS.DeleteQueue":
		f.forward(r)
		w.Header().Set("x-amzn-query-error", "AWS.SimpleQueueService.NonExistentQueue;Sender")
		http.Error(w, `{"__type": "com.amazonaws.sqs#QueueDoesNotExist"}`, http.StatusBadRequest)
	case action == "AssumeRole":
		answer := f.forward(r)
		var key, secret string
		for _, match := range assumedLogin.FindAllStringSubmatch(answer.Body.String(), -1) {
			key = key + match[1]
			secret = secret + match[2]
		}
		f.secrets[key] = secret
		relay(w, answer)
	default:
		f.moto.ServeHTTP(w, r)
	}
}

func (f *Front) forward(r *http.Request) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	f.moto.ServeHTTP(answer, r)
	return answer
}

func relay(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

// signedRequest is as much of a signed request as moto looks at.
func signedRequest(service, region, method, path, body string) *http.Request {
	request := httptest.NewRequest(method, "http://127.0.0.1"+path, bytes.NewBufferString(body))
	request.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/20200101/%s/%s/aws4_request, SignedHeaders=host, Signature=0", AccessKey, region, service))
	return request
}

func writeJSON(w http.ResponseWriter, content document) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(content)
}

// readJSON leaves the body to be read again.
func readJSON(r *http.Request) document {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	content := document{}
	_ = json.Unmarshal(body, &content)
	return content
}
