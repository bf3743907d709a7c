package awsfake

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Route53 follows the documented rules for zones and record sets: atomic batches, exact deletes, limits,
// escaping, order, paging and throttling.
type Route53 struct {
	// Requests counts all requests, and Listed the record sets that were returned.
	Requests, Listed atomic.Int64
	// Throttle is the number of coming requests to refuse.
	Throttle atomic.Int64

	mux   *http.ServeMux
	mu    sync.Mutex
	zones []*hostedZone
}

type hostedZone struct {
	ID      string `xml:"Id"`
	Name    string
	Private bool `xml:"Config>PrivateZone"`

	sets     []RecordSet
	readOnly bool
	changing atomic.Bool
}

// RecordSet is a record set as the API spells it.
type RecordSet struct {
	Name, Type    string
	SetIdentifier string       `xml:",omitempty"`
	TTL           *int64       `xml:",omitempty"`
	Records       []Record     `xml:"ResourceRecords>ResourceRecord"`
	Alias         *aliasTarget `xml:"AliasTarget"`
}

// Record is one value.
type Record struct{ Value string }

type aliasTarget struct {
	HostedZoneID         string `xml:"HostedZoneId"`
	DNSName              string
	EvaluateTargetHealth bool
}

const apiRoot = "/2013-04-01"

func newRoute53() *Route53 {
	s := &Route53{mux: http.NewServeMux()}
	s.mux.HandleFunc("GET "+apiRoot+"/hostedzone", s.listZones)
	s.mux.HandleFunc("GET "+apiRoot+"/hostedzone/{id}", s.inZone(func(w http.ResponseWriter, _ *http.Request, zone *hostedZone) {
		writeXML(w, struct{ HostedZone *hostedZone }{zone})
	}))
	for _, suffix := range []string{"/rrset", "/rrset/"} {
		s.mux.HandleFunc("GET "+apiRoot+"/hostedzone/{id}"+suffix, s.inZone(s.listSets))
		s.mux.HandleFunc("POST "+apiRoot+"/hostedzone/{id}"+suffix, s.inZone(s.change))
	}
	s.mux.HandleFunc("GET "+apiRoot+"/change/{id}", func(w http.ResponseWriter, _ *http.Request) { writeChange(w, "INSYNC") })
	return s
}

func (s *Route53) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Requests.Add(1)
	if s.Throttle.Load() > 0 {
		s.Throttle.Add(-1)
		writeError(w, http.StatusBadRequest, "Throttling", "Rate exceeded")
		return
	}
	s.mux.ServeHTTP(w, r)
}

func writeXML[T any](w http.ResponseWriter, content T) {
	_ = xml.NewEncoder(w).EncodeElement(content, xml.StartElement{Name: xml.Name{Local: "Response"}})
}

func writeError(w http.ResponseWriter, status int, code, message string) {
	type detail struct{ Code, Message string }
	w.WriteHeader(status)
	writeXML(w, struct{ Error detail }{detail{code, message}})
}

func writeChange(w http.ResponseWriter, status string) {
	fmt.Fprintf(w, "<Response><ChangeInfo><Id>/change/C1</Id><Status>%s</Status><SubmittedAt>2020-01-01T00:00:00Z</SubmittedAt></ChangeInfo></Response>", status)
}

// AddZone creates a zone and returns its id.
func (s *Route53) AddZone(name string, private bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := fmt.Sprintf("Z%08d", len(s.zones))
	s.zones = append(s.zones, &hostedZone{ID: "/hostedzone/" + id, Name: name + ".", Private: private, sets: []RecordSet{
		{Name: name + ".", Type: "NS", TTL: new(int64(172800)), Records: []Record{{"ns.invalid."}}},
		{Name: name + ".", Type: "SOA", TTL: new(int64(900)), Records: []Record{{"ns.invalid. admin.invalid. 1 7200 900 1209600 86400"}}},
	}})
	return id
}

func (s *Route53) zone(id string) *hostedZone {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.zones, func(zone *hostedZone) bool { return zone.ID == "/hostedzone/"+id }); at >= 0 {
		return s.zones[at]
	}
	return nil
}

// Deny makes changes to a zone fail as they would without IAM permission.
func (s *Route53) Deny(id string, deny bool) {
	zone := s.zone(id)
	s.mu.Lock()
	defer s.mu.Unlock()
	zone.readOnly = deny
}

// Put stores sets without any check.
func (s *Route53) Put(id string, sets ...RecordSet) {
	zone := s.zone(id)
	s.mu.Lock()
	defer s.mu.Unlock()
	zone.sets = append(zone.sets, sets...)
	slices.SortFunc(zone.sets, inListOrder)
}

// Lookup returns a set's values as stored, or the target of an alias.
func (s *Route53) Lookup(id, name, recordType string) (values []string) {
	zone := s.zone(id)
	s.mu.Lock()
	defer s.mu.Unlock()
	if at, found := slices.BinarySearchFunc(zone.sets, RecordSet{Name: storedName(name), Type: recordType}, inListOrder); found {
		return zone.sets[at].values()
	}
	return nil
}

func (s *Route53) inZone(handler func(http.ResponseWriter, *http.Request, *hostedZone)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if zone := s.zone(r.PathValue("id")); zone != nil {
			handler(w, r, zone)
		} else {
			writeError(w, http.StatusNotFound, "NoSuchHostedZone", "No hosted zone found")
		}
	}
}

func pageSize(r *http.Request, most int) int {
	asked, _ := strconv.Atoi(r.URL.Query().Get("maxitems"))
	return min(cmp.Or(asked, most), most)
}

func (s *Route53) listZones(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	start, _ := strconv.Atoi(r.URL.Query().Get("marker"))
	end := min(start+pageSize(r, 100), len(s.zones))
	page := struct {
		Zones       []*hostedZone `xml:"HostedZones>HostedZone"`
		IsTruncated bool
		NextMarker  int `xml:",omitempty"`
	}{Zones: s.zones[start:end]}
	if end < len(s.zones) {
		page.IsTruncated = true
		page.NextMarker = end
	}
	writeXML(w, page)
}

// inListOrder sorts by name with its labels reversed, then by type and identifier.
func inListOrder(a, b RecordSet) int {
	reversed := func(name string) string {
		labels := strings.Split(name, ".")
		slices.Reverse(labels)
		return strings.Join(labels, ".") + "."
	}
	return cmp.Or(cmp.Compare(reversed(a.Name), reversed(b.Name)), cmp.Compare(a.Type, b.Type), cmp.Compare(a.SetIdentifier, b.SetIdentifier))
}

func storedName(name string) string {
	return strings.NewReplacer("*", `\052`, "/", `\057`).Replace(strings.ToLower(strings.TrimSuffix(name, "."))) + "."
}

func (s *Route53) listSets(w http.ResponseWriter, r *http.Request, zone *hostedZone) {
	s.mu.Lock()
	defer s.mu.Unlock()
	query := r.URL.Query()
	start, _ := slices.BinarySearchFunc(zone.sets,
		RecordSet{Name: storedName(cmp.Or(query.Get("name"), zone.Name)), Type: query.Get("type"), SetIdentifier: query.Get("identifier")}, inListOrder)
	end := min(start+pageSize(r, 300), len(zone.sets))
	page := struct {
		Sets                                                 []RecordSet `xml:"ResourceRecordSets>ResourceRecordSet"`
		IsTruncated                                          bool
		NextRecordName, NextRecordType, NextRecordIdentifier string `xml:",omitempty"`
	}{Sets: zone.sets[start:end], IsTruncated: end < len(zone.sets)}
	if page.IsTruncated {
		next := zone.sets[end]
		page.NextRecordName = next.Name
		page.NextRecordType = next.Type
		page.NextRecordIdentifier = next.SetIdentifier
	}
	s.Listed.Add(int64(end - start))
	writeXML(w, page)
}
