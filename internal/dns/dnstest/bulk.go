package dnstest

import (
	"fmt"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
)

// applyAll returns the holdings afterwards, and checks that only the keys in failing fail.
func (s suite) applyAll(due map[string]dns.Request, holdings map[string][]dns.Holding, failing string) map[string][]dns.Holding {
	s.Helper()
	held := map[string][]dns.Holding{}
	for key, result := range s.manager().ApplyAll(s.Context(), dns.Bulk{Due: due, Holdings: holdings, Removal: dns.Request{Strict: true}}) {
		if (result.Err != nil) != (key == failing) || len(result.Warnings) > 0 {
			s.Fatalf("%s: %v %q", key, result.Err, result.Warnings)
		}
		if len(result.Holdings) > 0 {
			held[key] = result.Holdings
		}
	}
	return held
}

func (s suite) bulk() {
	const sets = 60
	address := func(i int) dns.Request { return s.request(fmt.Sprint("bulk", i), "A", fmt.Sprint("192.0.2.", i)) }
	taken := s.request("bulk-taken", "CNAME", "theirs.example.")
	alias := s.request("bulk-swap", "CNAME", "ours.example.")
	s.apply(taken, nil)
	due := map[string]dns.Request{"bad": s.request("bulk-taken", "A", "192.0.2.1"), "alias": alias}
	for i := range sets {
		due[fmt.Sprint(i)] = address(i)
	}
	holdings := s.applyAll(due, nil, "bad")
	for i := range sets {
		s.holds(address(i), address(i).RData...)
	}

	// Two keys trade their sets, one is renamed, a CNAME makes way for two types, and the rest go.
	v4 := s.request("bulk-swap", "A", "192.0.2.1")
	v6 := s.request("bulk-swap", "AAAA", "2001:db8::1")
	holdings = s.applyAll(map[string]dns.Request{"0": address(1), "1": address(0), "renamed": address(2), "v4": v4, "v6": v6}, holdings, "")
	for _, request := range []dns.Request{address(0), address(1), address(2), v4, v6, taken} {
		s.holds(request, request.RData...)
	}
	s.holds(address(3))
	s.applyAll(nil, holdings, "")
	for _, request := range []dns.Request{address(0), address(1), address(2), v4, v6, alias} {
		s.holds(request)
	}
}
