package rfc2136

import (
	"slices"
	"strings"
	"testing"

	miekg "github.com/miekg/dns"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
)

func changeOf(name, recordType, before, after string) dns.Change {
	key := dns.Key{Name: name, Type: recordType}
	return dns.Change{
		Old: dns.Set{Key: key, Values: strings.Fields(before), Raw: strings.Fields(before)},
		New: dns.Set{Key: key, Values: strings.Fields(after)},
	}
}

// headersOf gives the class and type of each record. Class NONE demands absence or removes one record, and ANY removes a set.
func headersOf(records []miekg.RR) string {
	var headers []string
	for _, record := range records {
		headers = append(headers, miekg.ClassToString[record.Header().Class]+" "+miekg.TypeToString[record.Header().Rrtype])
	}
	return strings.Join(headers, ", ")
}

func TestUpdateIsConditionalOnWhatWasRead(t *testing.T) {
	for name, c := range map[string]struct {
		change             dns.Change
		conditions, writes string
	}{
		"a create":           {changeOf("a.zone.test", "A", "", "192.0.2.1"), "NONE A, NONE CNAME", "ANY A, IN A"},
		"an edit":            {changeOf("a.zone.test", "A", "192.0.2.1", "192.0.2.2"), "IN A", "ANY A, IN A"},
		"a deletion":         {changeOf("a.zone.test", "A", "192.0.2.1", ""), "IN A", "ANY A"},
		"the zone's servers": {changeOf("zone.test", "NS", "a.test.", "b.test."), "IN NS", "ANY NS, IN NS, NONE NS"},
	} {
		update := new(miekg.Msg).SetUpdate("zone.test.")
		err := addChange(update, dns.Zone{Name: "zone.test"}, c.change)
		guardCNAME(update, c.change, nil)
		if err != nil || headersOf(update.Answer) != c.conditions || headersOf(update.Ns) != c.writes {
			t.Errorf("%s: if %s, then %s; %v", name, headersOf(update.Answer), headersOf(update.Ns), err)
		}
	}
}

func TestCNAMEMayTakeThePlaceOnlyOfWhatGoesInTheSameUpdate(t *testing.T) {
	cname := changeOf("a.zone.test", "CNAME", "", "b.test.")
	update := new(miekg.Msg).SetUpdate("zone.test.")
	guardCNAME(update, cname, []dns.Change{changeOf("a.zone.test", "A", "192.0.2.1", ""), cname})
	conditions := strings.Split(headersOf(update.Answer), ", ")
	if slices.Contains(conditions, "NONE A") || !slices.Contains(conditions, "NONE TXT") {
		t.Fatal(conditions)
	}
}
