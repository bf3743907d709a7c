// Package dnstest is the suite that every DNS driver must pass.
package dnstest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Backend is a zone to test in.
type Backend struct {
	Zone string
	// NewDriver returns a driver that has read nothing yet, as in a new run of Terraform.
	NewDriver func() dns.Driver
	// Lacks lists the types that the zone cannot hold.
	Lacks []string
	// MaxValues is the size of the largest set of addresses.
	MaxValues int
}

type suite struct {
	*testing.T
	Backend
}

// Run runs the suite.
func Run(t *testing.T, backend Backend) {
	for name, test := range map[string]func(suite){
		"types": suite.everyType, "names": suite.oddNames, "text": suite.anyText, "change of type": suite.changeOfType,
		"CNAME beside others": suite.cnameBesideOthers, "stale write": suite.staleWrite, "concurrent merges": suite.concurrentMerges,
		"conflicts": suite.conflicts, "dry run": suite.dryRun, "limits": suite.limits, "apex NS": suite.apexNS,
		"cancellation": suite.cancellation, "bulk": suite.bulk,
	} {
		t.Run(name, func(t *testing.T) { test(suite{t, backend}) })
	}
}

func (s suite) manager() *dns.Manager {
	return dns.NewManager(map[string]dns.Driver{"tested": s.NewDriver()}, 0)
}

func (s suite) request(label, recordType string, values ...string) dns.Request {
	return dns.Request{FQDN: strings.TrimPrefix(label+"."+s.Zone, "."), Type: recordType, RData: values, Strict: true, OnConflict: dns.Replace}
}

func (s suite) apply(request dns.Request, holdings []dns.Holding) dns.Outcome {
	s.Helper()
	outcome, err := s.manager().Apply(s.Context(), request, holdings)
	if err != nil {
		s.Fatalf("applying %s %s: %v", request.FQDN, request.Type, err)
	}
	return outcome
}

func (s suite) refused(request dns.Request, holdings []dns.Holding) error {
	s.Helper()
	_, err := s.manager().Apply(s.Context(), request, holdings)
	if err == nil {
		s.Fatalf("%s %s was accepted", request.FQDN, request.Type)
	}
	return err
}

func (s suite) remove(request dns.Request, holdings []dns.Holding) []string {
	s.Helper()
	warnings, err := s.manager().Remove(s.Context(), request, holdings)
	if err != nil {
		s.Fatal(err)
	}
	return warnings
}

func (s suite) read(ctx context.Context, driver dns.Driver, request dns.Request) (dns.Zone, dns.Set) {
	s.Helper()
	key, err := dns.ParseKey(request.FQDN, request.Type)
	zones, zonesErr := driver.Zones(ctx, key.Name)
	if err := errors.Join(err, zonesErr); err != nil || len(zones) != 1 {
		s.Fatalf("zones of %s: %v, %v", key, zones, err)
	}
	set, err := driver.Get(ctx, zones[0], key)
	if err != nil {
		s.Fatal(err)
	}
	return zones[0], set
}

func (s suite) holds(request dns.Request, values ...string) dns.Set {
	s.Helper()
	_, set := s.read(s.Context(), s.NewDriver(), request)
	if !dns.SameValues(set.Values, values) {
		s.Fatalf("%s holds %q, want %q", set.Key, set.Values, values)
	}
	return set
}

func (s suite) everyType() {
	for recordType, spellings := range map[string][2]string{
		"A": {" 192.0.2.1", "192.0.2.1"}, "AAAA": {"2001:0DB8:0:0::1", "2001:db8::1"}, "CNAME": {"Bücher.example", "xn--bcher-kva.example."},
		"TXT": {`say "hi"; \o/`, `say "hi"; \o/`}, "MX": {"010  Mail.example", "10 mail.example."}, "NS": {"NS1.example", "ns1.example."},
		"PTR": {"Host.example", "host.example."}, "SVCB": {"0 Pool.example", "0 pool.example."},
		"HTTPS": {`01 . port=443 no-default-alpn alpn=h2,h3`, `1 . alpn="h2,h3" no-default-alpn port="443"`},
		"SRV":   {"1 2 443 .", "1 2 443 ."}, "CAA": {`0 ISSUE "ca.example; a=b"`, `0 issue "ca.example; a=b"`},
	} {
		request := s.request("type-"+recordType, recordType, spellings[0])
		if slices.Contains(s.Lacks, recordType) {
			if err := s.refused(request, nil); !input.IsInvalid(err) {
				s.Fatalf("a lacking type gave %v", err)
			}
			continue
		}
		holdings := s.apply(request, nil).Holdings
		if again := s.apply(request, holdings); len(again.Changes) > 0 || s.holds(request, spellings[1]).TTL != dns.DefaultTTL {
			s.Fatalf("a second apply made %q, or the TTL is not the default", again.Changes)
		}
		request.TTL = 60
		s.apply(request, holdings)
		if s.holds(request, spellings[1]).TTL != 60 {
			s.Fatal("the TTL did not change")
		}
		s.remove(request, holdings)
		s.holds(request)
	}
}

func (s suite) oddNames() {
	for _, label := range []string{"", "*.wild", "real.wild", "*.deeper.wild", "_dmarc.MiXed", "münchen"} {
		request := s.request(label, "TXT", "same")
		// What a wildcard answers for does not exist.
		s.holds(request)
		s.apply(request, nil)
		s.holds(request, "same")
	}
}

func (s suite) anyText() {
	// One driver writes and another reads, so that logging in is not most of the test.
	request := s.request("text", "TXT")
	writer := s.manager()
	var holdings []dns.Holding
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`"`, `\`, `\065`, " ", ";", "\n", "é", strings.Repeat("x", 254)}))
	for seed := range 25 {
		request.RData = []string{"a" + strings.Join(rapid.SliceOfN(piece, 0, 6).Example(seed), "")}
		outcome, err := writer.Apply(s.Context(), request, holdings)
		holdings = outcome.Holdings
		if err != nil {
			s.Fatalf("seed %d: %v", seed, err)
		}
		s.holds(request, request.RData...)
	}
}

func (s suite) changeOfType() {
	address := s.request("swap", "A", "192.0.2.1")
	alias := s.request("swap", "CNAME", "target.example.")
	holdings := s.apply(alias, s.apply(address, nil).Holdings).Holdings
	s.holds(address)
	s.holds(alias, "target.example.")
	holdings = s.apply(address, holdings).Holdings
	s.holds(alias)
	renamed := s.request("renamed", "A", "192.0.2.1")
	s.apply(renamed, holdings)
	s.holds(address)
	s.holds(renamed, "192.0.2.1")
}

func (s suite) cnameBesideOthers() {
	address := s.request("crowded", "A", "192.0.2.1")
	s.apply(s.request("crowded", "TXT", "theirs"), nil)
	_ = s.refused(s.request("crowded", "CNAME", "target.example."), s.apply(address, nil).Holdings)
	s.holds(address, "192.0.2.1")
	s.apply(s.request("taken", "CNAME", "target.example."), nil)
	_ = s.refused(s.request("taken", "A", "192.0.2.1"), nil)
}

func (s suite) staleWrite() {
	request := s.request("race", "A")
	driver := s.NewDriver()
	for _, theirs := range []string{"192.0.2.1", "192.0.2.2"} {
		zone, stale := s.read(s.Context(), driver, request)
		s.apply(s.request("race", "A", theirs), nil)
		ours := dns.Set{Key: stale.Key, TTL: 60, Values: []string{"192.0.2.99"}}
		if err := driver.Apply(s.Context(), zone, []dns.Change{{Old: stale, New: ours}}); !errors.Is(err, dns.ErrRejected) {
			s.Fatalf("a stale write gave %v", err)
		}
		s.holds(request, theirs)
	}
}

func (s suite) concurrentMerges() {
	values := []string{"a", "b", "c", "d", "e"}
	holdings := make([][]dns.Holding, len(values))
	var writers sync.WaitGroup
	for i, value := range values {
		writers.Go(func() {
			request := s.request("shared", "TXT", value)
			request.OnConflict = dns.Merge
			request.TTL = uint32(60 + i)
			outcome, err := s.manager().Apply(s.Context(), request, nil)
			holdings[i] = outcome.Holdings
			if err != nil {
				s.Error(err)
			}
		})
	}
	writers.Wait()
	request := s.request("shared", "TXT")
	s.holds(request, values...)
	s.remove(request, holdings[0])
	s.holds(request, values[1:]...)
}

func (s suite) conflicts() {
	s.apply(s.request("theirs", "A", "192.0.2.1"), nil)
	request := s.request("theirs", "A", "192.0.2.2")
	request.OnConflict = ""
	_ = s.refused(request, nil)
	request.OnConflict = dns.Fail
	_ = s.refused(request, nil)
	request.OnConflict = dns.Replace
	if outcome := s.apply(request, nil); !strings.Contains(strings.Join(outcome.Warnings, ""), "192.0.2.1") {
		s.Fatalf("the old value is not in %q", outcome.Warnings)
	}
	s.apply(s.request("theirs", "A"), nil)
	s.holds(request)
}

func (s suite) dryRun() {
	live := s.request("dry", "A", "192.0.2.1")
	holdings := s.apply(live, nil).Holdings
	request := s.request("dry-renamed", "A", "192.0.2.2")
	request.DryRun = true
	outcome := s.apply(request, holdings)
	want := []string{"create dry-renamed." + s.Zone + " A ttl 300 [192.0.2.2]", "delete dry." + s.Zone + " A ttl 300 [192.0.2.1]"}
	if !slices.Equal(outcome.Changes, want) || len(s.remove(request, outcome.Holdings)) != 1 {
		s.Fatalf("changes are %q, or the destroy did not warn", outcome.Changes)
	}
	s.holds(request)
	s.holds(live, "192.0.2.1")
}

func (s suite) limits() {
	request := s.request("many", "A")
	for i := range s.MaxValues + 1 {
		request.RData = append(request.RData, fmt.Sprintf("10.0.%d.%d", i/256, i%256))
	}
	if err := s.refused(request, nil); !strings.Contains(err.Error(), fmt.Sprint("at most ", s.MaxValues)) {
		s.Fatalf("the error does not give the limit: %v", err)
	}
	request.RData = request.RData[1:]
	s.apply(request, nil)
	s.holds(request, request.RData...)
}

func (s suite) apexNS() {
	if slices.Contains(s.Lacks, "NS") {
		_ = s.refused(s.request("", "NS", "one.example."), nil)
		return
	}
	request := s.request("", "NS", "one.example.", "two.example.")
	holdings := s.apply(request, nil).Holdings
	_ = s.refused(s.request("", "NS"), holdings)
	if warnings := s.remove(request, holdings); len(warnings) != 1 {
		s.Fatalf("the destroy warned %q", warnings)
	}
	s.holds(request, request.RData...)
}

func (s suite) cancellation() {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	request := s.request("cancelled", "A", "192.0.2.1")
	request.Strict = false
	if _, err := s.manager().Apply(ctx, request, nil); err == nil {
		s.Fatal("best effort swallowed a cancellation")
	}
	s.holds(request)
}
