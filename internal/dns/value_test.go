package dns

import (
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const seeds = 500

func TestQuotedTextRoundTrips(t *testing.T) {
	texts := rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte(`"\ 017`))), 0, 700)
	for seed := range seeds {
		text := string(texts.Example(seed)) + strings.Repeat("é", seed)
		for _, escapes := range []Escapes{Decimal, Octal} {
			if back := escapes.Unquote(escapes.Quote(text)); back != text {
				t.Fatalf("seed %d, base %d: %q came back as %q", seed, escapes, text, back)
			}
		}
		for _, part := range SplitText(text) {
			if len(part) > maxStringBytes {
				t.Fatalf("seed %d: a part has %d bytes", seed, len(part))
			}
		}
	}
	if decimal, octal := Decimal.Quote("é\n"), Octal.Quote("é\n"); decimal != `"\195\169\010"` || octal != `"\303\251\012"` {
		t.Fatalf("escapes are %s and %s", decimal, octal)
	}
}

func TestSpellingsHaveOneCanonicalForm(t *testing.T) {
	names := rapid.StringMatching(`[a-zäö]{1,8}(\.[a-z_][a-z0-9-]{0,8}){1,3}`)
	addresses := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 0, 0, 1, 0xab}), 16, 16)
	for seed := range seeds {
		name := names.Example(seed)
		address := netip.AddrFrom16([16]byte(addresses.Example(seed)))
		for recordType, spellings := range map[string][2]string{
			"CNAME": {name, strings.ToUpper(name) + "."},
			"SRV":   {"1 2 3 " + name, " 01\t2  3 " + name + ".\r\n"},
			"AAAA":  {address.String(), strings.ToUpper(address.StringExpanded())},
		} {
			first, err := CanonicalValue(recordType, spellings[0])
			second, _ := CanonicalValue(recordType, spellings[1])
			if again, _ := CanonicalValue(recordType, first); err != nil || first != second || first != again {
				t.Fatalf("seed %d: %q gave %q, %q and %q (%v)", seed, spellings, first, second, again, err)
			}
		}
	}
}

func TestWrongRequestsAreRefused(t *testing.T) {
	for want, request := range map[string]Request{
		"fqdn: \"a..test\" is not a DNS name":   {FQDN: "a..test", Type: "A"},
		"only the first may be '*'":             {FQDN: "a.*.test", Type: "A"},
		"longer than the 253":                   {FQDN: strings.Repeat("a.", 130) + "test", Type: "A"},
		"type: \"SPF\" is not supported":        {FQDN: "a.test", Type: "SPF"},
		"is not an IPv4 address":                {FQDN: "a.test", Type: "A", RData: []string{"192.0.2.256"}},
		"is not an IPv6 address":                {FQDN: "a.test", Type: "AAAA", RData: []string{"192.0.2.1"}},
		"exactly one value":                     {FQDN: "a.test", Type: "CNAME", RData: []string{"b.test", "c.test"}},
		"is an address where a host name":       {FQDN: "a.test", Type: "CNAME", RData: []string{"192.0.2.1"}},
		"is not of the form \"10 mail":          {FQDN: "a.test", Type: "MX", RData: []string{"10 b.test\nc.test A 192.0.2.1"}},
		"not a number from 0 to 65535":          {FQDN: "a.test", Type: "SRV", RData: []string{"1 1 70000 b.test"}},
		"is not of the form 0 issue":            {FQDN: "a.test", Type: "CAA", RData: []string{`0 issue "a" "b"`}},
		"a CNAME cannot stand at the apex":      {FQDN: "a.test", Type: "CNAME", RData: []string{"b.test"}, ZoneHint: "A.test."},
		"zone a.test does not contain aa.test":  {FQDN: "aa.test", Type: "A", ZoneHint: "a.test"},
		"an alias has type A, AAAA or CNAME":    {FQDN: "a.test", Type: "TXT", Alias: &Alias{Name: "b.test", ZoneID: "Z1"}},
		"the apex of zone a.test is never dele": {FQDN: "a.test", Type: "NS", ZoneHint: "a.test"},
	} {
		if _, err := request.Parse(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
