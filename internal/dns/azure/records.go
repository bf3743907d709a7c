package azure

import (
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/dns/armdns"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
)

type recordSet = armdns.RecordSet

// partSeparator joins the strings of a TXT record in Set.Raw. It is not UTF-8, so no text from Azure holds it.
const partSeparator = "\xff"

func fromAPI(key dns.Key, stored recordSet) (dns.Set, error) {
	p := value(stored.Properties)
	set := dns.Set{Key: key, TTL: uint32(value(p.TTL)), Version: value(stored.Etag), Metadata: p.Metadata}
	if value(p.TargetResource).ID != nil {
		return set, fmt.Errorf("%s is an Azure alias, which this resource cannot represent; manage it with the azurerm provider", key)
	}
	add := func(format string, fields ...any) {
		raw := fmt.Sprintf(format, fields...)
		set.Add(strings.ReplaceAll(raw, partSeparator, ""), raw)
	}
	for _, r := range p.ARecords {
		add("%s", value(r.IPv4Address))
	}
	for _, r := range p.AaaaRecords {
		add("%s", value(r.IPv6Address))
	}
	if name := value(p.CnameRecord).Cname; name != nil {
		add("%s", *name)
	}
	for _, r := range p.TxtRecords {
		add("%s", strings.Join(convert(r.Value, value[string]), partSeparator))
	}
	for _, r := range p.MxRecords {
		add("%d %s", value(r.Preference), value(r.Exchange))
	}
	for _, r := range p.PtrRecords {
		add("%s", value(r.Ptrdname))
	}
	for _, r := range p.NsRecords {
		add("%s", value(r.Nsdname))
	}
	for _, r := range p.SrvRecords {
		add("%d %d %d %s", value(r.Priority), value(r.Weight), value(r.Port), value(r.Target))
	}
	for _, r := range p.CaaRecords {
		add("%d %s %q", value(r.Flags), value(r.Tag), value(r.Value))
	}
	return set, nil
}

func toAPI(change dns.Change) (recordSet, error) {
	recordType := change.New.Type
	p := &armdns.RecordSetProperties{TTL: to.Ptr(int64(change.New.TTL)), Metadata: change.Old.Metadata}
	for _, raw := range change.Spell(func(value string) string {
		if recordType == "TXT" {
			return strings.Join(dns.SplitText(value), partSeparator)
		}
		return value
	}) {
		if err := addRecord(p, recordType, raw); err != nil {
			return recordSet{}, fmt.Errorf("value %q of %s: %w", raw, change.New.Key, err)
		}
	}
	return recordSet{Properties: p}, nil
}

func addRecord(p *armdns.RecordSetProperties, recordType, raw string) (err error) {
	var first, second, third int32
	var word, text string
	switch recordType {
	case "A":
		p.ARecords = append(p.ARecords, &armdns.ARecord{IPv4Address: &raw})
	case "AAAA":
		p.AaaaRecords = append(p.AaaaRecords, &armdns.AaaaRecord{IPv6Address: &raw})
	case "CNAME":
		p.CnameRecord = &armdns.CnameRecord{Cname: &raw}
	case "TXT":
		p.TxtRecords = append(p.TxtRecords, &armdns.TxtRecord{Value: to.SliceOfPtrs(strings.Split(raw, partSeparator)...)})
	case "PTR":
		p.PtrRecords = append(p.PtrRecords, &armdns.PtrRecord{Ptrdname: &raw})
	case "NS":
		p.NsRecords = append(p.NsRecords, &armdns.NsRecord{Nsdname: &raw})
	case "MX":
		_, err = fmt.Sscan(raw, &first, &word)
		p.MxRecords = append(p.MxRecords, &armdns.MxRecord{Preference: &first, Exchange: &word})
	case "SRV":
		_, err = fmt.Sscan(raw, &first, &second, &third, &word)
		p.SrvRecords = append(p.SrvRecords, &armdns.SrvRecord{Priority: &first, Weight: &second, Port: &third, Target: &word})
	case "CAA":
		_, err = fmt.Sscanf(raw, "%d %s %q", &first, &word, &text)
		p.CaaRecords = append(p.CaaRecords, &armdns.CaaRecord{Flags: &first, Tag: &word, Value: &text})
	}
	return err
}
