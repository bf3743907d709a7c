package route53

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

func setOf(name, recordType string, values ...string) dns.Set {
	return dns.Set{Key: dns.Key{Name: name, Type: recordType}, TTL: 60, Values: values}
}

func TestLimitsOfOneSet(t *testing.T) {
	for want, set := range map[string]dns.Set{
		"":                    setOf("a.test", "TXT", strings.Repeat("x", 3900)),
		"at most 400;":        setOf("a.test", "A", slices.Repeat([]string{"192.0.2.1"}, 401)...),
		"when quoted":         setOf("a.test", "TXT", strings.Repeat("é", 600)),
		"in one change":       setOf("a.test", "TXT", slices.Repeat([]string{strings.Repeat("x", 3900)}, 9)...),
		"wildcard NS records": setOf("*.a.test", "NS", "ns.a.test."),
	} {
		kubetest.WantError(t, want, new(Driver).Check(dns.Zone{}, set), want)
	}
}

func TestSetsComeBackAsTheyWereWritten(t *testing.T) {
	alias, err := dns.Alias{Name: "balancer.a.test", ZoneID: "Z1"}.Value()
	if err != nil {
		t.Fatal(err)
	}
	for _, set := range []dns.Set{setOf("a.test", "TXT", `é "q" \ `+strings.Repeat("x", 300)), setOf("*.a.test", "A", "192.0.2.1"), setOf("a.test", "A", alias)} {
		stored := toAPI(set, []string{spell(set.Type, set.Values[0])})
		if got, err := fromAPI(keyOf(*stored), stored); err != nil || got.Key != set.Key || !slices.Equal(got.Values, set.Values) {
			t.Errorf("%v came back as %v, %v", set, got, err)
		}
	}
	_, err = fromAPI(dns.Key{}, &types.ResourceRecordSet{SetIdentifier: new("weighted")})
	kubetest.WantError(t, "a weighted set", err, "routing policy")
}

func TestBatchEndsAtEitherLimit(t *testing.T) {
	for one, want := range map[[2]int]int{{1, 10}: 5, {400, 10}: 2, {1, 10_000}: 3} {
		if got := fit(slices.Repeat([]*write{{values: one[0], chars: one[1]}}, 5)); got != want {
			t.Errorf("%v: %d fit", one, got)
		}
	}
	if !isAboutContent(new(types.InvalidChangeBatch)) || isAboutContent(new(types.ThrottlingException)) {
		t.Error("only a refusal of content is a reason to split a batch")
	}
}
