// Package azurefake is Azure's login and its public and private DNS APIs, by their documented rules:
// ETags, paging, limits and throttling.
package azurefake

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// The login that the server accepts, and where its zones are.
const (
	Tenant       = "00000000-0000-0000-0000-000000000001"
	Subscription = "00000000-0000-0000-0000-000000000002"
	ClientID     = "00000000-0000-0000-0000-000000000003"
	ClientSecret = "emulator-only"
	Group        = "dns"
	accessToken  = "emulated-token"
	pageSize     = 100
)

// Server must be served with TLS, which the SDK demands.
type Server struct {
	// Throttle is the number of coming requests to answer with 429.
	Throttle atomic.Int64
	// Busy is the number of coming writes that meet another operation.
	Busy atomic.Int64
	// RefusesPrivate makes it a subscription that answers 400 for the kind of zone that it does not use.
	RefusesPrivate atomic.Bool
	// Lost makes it a subscription that the login no longer sees.
	Lost atomic.Bool
	// ForbidsLists makes it a role that may read single sets only.
	ForbidsLists atomic.Bool
	// SetReads counts the GETs of single sets and of pages of them.
	SetReads atomic.Int64

	mu    sync.Mutex
	zones []string
	// sets holds record sets by their id, in lower case.
	sets  map[string]recordSet
	etags int
}

type recordSet struct {
	Name       string                     `json:"name"`
	Type       string                     `json:"type"`
	ETag       string                     `json:"etag"`
	Properties map[string]json.RawMessage `json:"properties"`
}

// New returns a server without zones.
func New() *Server { return &Server{sets: map[string]recordSet{}} }

// AddZone creates a zone and returns its id.
func (s *Server) AddZone(name string, private bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := "dnszones"
	if private {
		kind = "privateDnsZones"
	}
	id := fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/%s/%s", Subscription, Group, kind, name)
	s.zones = append(s.zones, id)
	if !private {
		s.sets[strings.ToLower(id)+"/ns/@"] = recordSet{ETag: "0", Properties: map[string]json.RawMessage{
			"TTL": json.RawMessage("172800"), "NSRecords": json.RawMessage(`[{"nsdname": "ns.invalid."}]`),
		}}
	}
	return id
}

// refuse answers as Resource Manager does, and refuseFlat as Azure DNS does.
func refuse(w http.ResponseWriter, status int, code string) {
	http.Error(w, fmt.Sprintf(`{"error": {"code": %q, "message": "refused by the emulator"}}`, code), status)
}

func refuseFlat(w http.ResponseWriter, status int, code, message string) {
	http.Error(w, fmt.Sprintf(`{"code": %q, "message": %q}`, code, message), status)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	s.mu.Lock()
	defer s.mu.Unlock()
	id := strings.ToLower(r.URL.Path)
	authority := "https://" + r.Host + "/" + Tenant
	switch {
	case strings.HasSuffix(id, "/openid-configuration"):
		fmt.Fprintf(w, `{"issuer": "%[1]s/v2.0", "authorization_endpoint": "%[1]s/authorize", "token_endpoint": "%[1]s/token"}`, authority)
	case strings.HasSuffix(id, "/token") && r.PostFormValue("client_secret") == ClientSecret:
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, accessToken)
	case r.Header.Get("Authorization") != "Bearer "+accessToken:
		refuse(w, http.StatusUnauthorized, "InvalidAuthenticationToken")
	case s.Throttle.Load() > 0:
		s.Throttle.Add(-1)
		w.Header().Set("Retry-After-Ms", "20")
		refuse(w, http.StatusTooManyRequests, "TooManyRequests")
	case s.Lost.Load():
		refuse(w, http.StatusNotFound, "SubscriptionNotFound")
	case s.RefusesPrivate.Load() && strings.HasSuffix(id, "privatednszones"):
		refuseFlat(w, http.StatusBadRequest, "BadRequest", "The specified subscription does not exist")
	case r.Method != http.MethodGet && s.Busy.Load() > 0:
		s.Busy.Add(-1)
		refuseFlat(w, http.StatusConflict, "Conflict", "Another operation is pending for requested object.")
	case strings.HasSuffix(id, "dnszones"):
		s.listZones(w, r, path.Base(id))
	case path.Base(id) == "all" && s.hasZone(path.Dir(id)):
		s.listSets(w, r, path.Dir(id))
	case !s.hasZone(path.Dir(path.Dir(id))):
		refuse(w, http.StatusNotFound, "ParentResourceNotFound")
	default:
		s.serveSet(w, r, id)
	}
}

func (s *Server) hasZone(id string) bool {
	return slices.ContainsFunc(s.zones, func(zone string) bool { return strings.EqualFold(zone, id) })
}

func (s *Server) listSets(w http.ResponseWriter, r *http.Request, zone string) {
	if s.ForbidsLists.Load() {
		refuse(w, http.StatusForbidden, "AuthorizationFailed")
		return
	}
	s.SetReads.Add(1)
	var page struct {
		Value    []recordSet `json:"value"`
		NextLink string      `json:"nextLink,omitempty"`
	}
	after := r.URL.Query().Get("$skipToken")
	for _, id := range slices.Sorted(maps.Keys(s.sets)) {
		if !strings.HasPrefix(id, zone+"/") || id <= after {
			continue
		}
		if len(page.Value) == pageSize {
			page.NextLink = fmt.Sprintf("https://%s%s?$skipToken=%s", r.Host, r.URL.Path, url.QueryEscape(after))
			break
		}
		set := s.sets[id]
		set.Name = path.Base(id)
		set.Type = "Microsoft.Network/dnszones/" + strings.ToUpper(path.Base(path.Dir(id)))
		page.Value = append(page.Value, set)
		after = id
	}
	_ = json.NewEncoder(w).Encode(page)
}

func (s *Server) listZones(w http.ResponseWriter, r *http.Request, kind string) {
	var page struct {
		Value    []map[string]string `json:"value"`
		NextLink string              `json:"nextLink,omitempty"`
	}
	zones := slices.DeleteFunc(slices.Clone(s.zones), func(id string) bool { return !strings.EqualFold(path.Base(path.Dir(id)), kind) })
	skip, _ := strconv.Atoi(r.URL.Query().Get("skip"))
	for _, id := range zones[skip:min(skip+pageSize, len(zones))] {
		page.Value = append(page.Value, map[string]string{"id": id, "name": path.Base(id)})
	}
	if skip+pageSize < len(zones) {
		page.NextLink = fmt.Sprintf("https://%s%s?skip=%d", r.Host, r.URL.Path, skip+pageSize)
	}
	_ = json.NewEncoder(w).Encode(page)
}

func (s *Server) serveSet(w http.ResponseWriter, r *http.Request, id string) {
	set, exists := s.sets[id]
	if r.Method == http.MethodGet {
		s.SetReads.Add(1)
	}
	switch match := r.Header.Get("If-Match"); {
	case r.Method == http.MethodGet && !exists:
		refuseFlat(w, http.StatusNotFound, "NotFound", "no such record set")
	case r.Method == http.MethodGet:
		_ = json.NewEncoder(w).Encode(set)
	case r.Method == http.MethodDelete && !exists:
		w.WriteHeader(http.StatusNoContent)
	case match != "" && match != set.ETag, r.Header.Get("If-None-Match") == "*" && exists:
		refuseFlat(w, http.StatusPreconditionFailed, "PreconditionFailed", "the ETag does not match")
	case r.Method == http.MethodDelete && strings.HasSuffix(id, "/ns/@"):
		refuseFlat(w, http.StatusBadRequest, "BadRequest", "the apex keeps its NS set")
	case r.Method == http.MethodDelete:
		delete(s.sets, id)
	case s.clashes(id):
		refuseFlat(w, http.StatusConflict, "Conflict", "a CNAME cannot share its name")
	default:
		set = recordSet{}
		if json.NewDecoder(r.Body).Decode(&set) != nil || !isValid(id, set) {
			refuseFlat(w, http.StatusBadRequest, "BadRequest", "the record set is not valid")
			return
		}
		s.etags++
		set.ETag = strconv.Itoa(s.etags)
		s.sets[id] = set
		_ = json.NewEncoder(w).Encode(set)
	}
}

// clashes tells whether a CNAME would share its name.
func (s *Server) clashes(id string) bool {
	zone := path.Dir(path.Dir(id))
	recordType := path.Base(path.Dir(id))
	name := path.Base(id)
	return slices.ContainsFunc([]string{"a", "aaaa", "cname", "txt", "mx", "ns", "srv", "caa", "ptr"}, func(other string) bool {
		_, exists := s.sets[path.Join(zone, other, name)]
		return exists && other != recordType && (other == "cname" || recordType == "cname")
	})
}

func isValid(id string, set recordSet) bool {
	private := strings.Contains(id, "/privatednszones/")
	recordType := path.Base(path.Dir(id))
	var ttl int64
	var records []struct{ Value json.RawMessage }
	for name, content := range set.Properties {
		if strings.EqualFold(name, "ttl") {
			_ = json.Unmarshal(content, &ttl)
		} else if strings.EqualFold(name, recordType+"records") {
			_ = json.Unmarshal(content, &records)
		}
	}
	limit := 20
	chars := 0
	if recordType == "txt" && !private {
		limit = 400
	}
	for _, record := range records {
		var parts []string
		_ = json.Unmarshal(record.Value, &parts)
		chars += utf8.RuneCountInString(strings.Join(parts, ""))
		if slices.ContainsFunc(parts, func(part string) bool { return len(part) > 255 }) {
			return false
		}
	}
	return ttl >= 1 && len(records) <= limit && chars <= 4096 && (!private || recordType != "ns" && recordType != "caa") && !strings.HasSuffix(id, "/cname/@")
}
