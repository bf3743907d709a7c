package azure

import (
	"context"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/dns/armdns"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
)

func collect[Page, Item, Result any](ctx context.Context, pager *runtime.Pager[Page], items func(Page) []Item, one func(Item) Result) (all []Result, err error) {
	for pager.More() {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, convert(items(page), one)...)
	}
	return all, nil
}

// conditions returns the If-Match and If-None-Match of a write.
func conditions(etag string) (match, noneMatch *string) {
	if etag == "" {
		return nil, to.Ptr("*")
	}
	return &etag, nil
}

type publicService struct{ *armdns.ClientFactory }

func (s publicService) zones(ctx context.Context, group string) ([]dns.Zone, error) {
	zone := func(z *armdns.Zone) dns.Zone { return dns.Zone{ID: value(z.ID), Name: strings.ToLower(value(z.Name))} }
	if group == "" {
		return collect(ctx, s.NewZonesClient().NewListPager(nil), func(p armdns.ZonesClientListResponse) []*armdns.Zone { return p.Value }, zone)
	}
	return collect(ctx, s.NewZonesClient().NewListByResourceGroupPager(group, nil),
		func(p armdns.ZonesClientListByResourceGroupResponse) []*armdns.Zone { return p.Value }, zone)
}

func (s publicService) list(ctx context.Context, in address) ([]storedSet, error) {
	pager := s.NewRecordSetsClient().NewListAllByDNSZonePager(in.group, in.zone, &armdns.RecordSetsClientListAllByDNSZoneOptions{Top: to.Ptr[int32](pageSize)})
	return collect(ctx, pager, func(p armdns.RecordSetsClientListAllByDNSZoneResponse) []*armdns.RecordSet { return p.Value },
		func(set *armdns.RecordSet) storedSet { return storedSet{recordSet: *set} })
}

func (s publicService) get(ctx context.Context, at address) (storedSet, error) {
	answer, err := s.NewRecordSetsClient().Get(ctx, at.group, at.zone, at.name, armdns.RecordType(at.recordType), nil)
	return storedSet{recordSet: answer.RecordSet}, err
}

func (s publicService) put(ctx context.Context, at address, set recordSet, etag string) error {
	var options armdns.RecordSetsClientCreateOrUpdateOptions
	options.IfMatch, options.IfNoneMatch = conditions(etag)
	_, err := s.NewRecordSetsClient().CreateOrUpdate(ctx, at.group, at.zone, at.name, armdns.RecordType(at.recordType), set, &options)
	return err
}

func (s publicService) delete(ctx context.Context, at address, etag string) error {
	_, err := s.NewRecordSetsClient().Delete(ctx, at.group, at.zone, at.name, armdns.RecordType(at.recordType), &armdns.RecordSetsClientDeleteOptions{IfMatch: &etag})
	return err
}

type privateService struct{ *armprivatedns.ClientFactory }

func (s privateService) zones(ctx context.Context, group string) ([]dns.Zone, error) {
	zone := func(z *armprivatedns.PrivateZone) dns.Zone {
		return dns.Zone{ID: value(z.ID), Name: strings.ToLower(value(z.Name)), Private: true}
	}
	if group == "" {
		return collect(ctx, s.NewPrivateZonesClient().NewListPager(nil),
			func(p armprivatedns.PrivateZonesClientListResponse) []*armprivatedns.PrivateZone { return p.Value }, zone)
	}
	return collect(ctx, s.NewPrivateZonesClient().NewListByResourceGroupPager(group, nil),
		func(p armprivatedns.PrivateZonesClientListByResourceGroupResponse) []*armprivatedns.PrivateZone {
			return p.Value
		}, zone)
}

func (s privateService) list(ctx context.Context, in address) ([]storedSet, error) {
	pager := s.NewRecordSetsClient().NewListPager(in.group, in.zone, &armprivatedns.RecordSetsClientListOptions{Top: to.Ptr[int32](pageSize)})
	return collect(ctx, pager, func(p armprivatedns.RecordSetsClientListResponse) []*armprivatedns.RecordSet { return p.Value }, fromPrivate)
}

func (s privateService) get(ctx context.Context, at address) (storedSet, error) {
	answer, err := s.NewRecordSetsClient().Get(ctx, at.group, at.zone, armprivatedns.RecordType(at.recordType), at.name, nil)
	return fromPrivate(&answer.RecordSet), err
}

func fromPrivate(private *armprivatedns.RecordSet) storedSet {
	set := storedSet{recordSet: recordSet{Name: private.Name, Type: private.Type, Etag: private.Etag}}
	p := private.Properties
	if p == nil {
		return set
	}
	set.isAutoRegistered = value(p.IsAutoRegistered)
	set.Properties = &armdns.RecordSetProperties{
		TTL: p.TTL, Metadata: p.Metadata, CnameRecord: (*armdns.CnameRecord)(p.CnameRecord),
		ARecords:    convert(p.ARecords, func(r *armprivatedns.ARecord) *armdns.ARecord { return (*armdns.ARecord)(r) }),
		AaaaRecords: convert(p.AaaaRecords, func(r *armprivatedns.AaaaRecord) *armdns.AaaaRecord { return (*armdns.AaaaRecord)(r) }),
		MxRecords:   convert(p.MxRecords, func(r *armprivatedns.MxRecord) *armdns.MxRecord { return (*armdns.MxRecord)(r) }),
		PtrRecords:  convert(p.PtrRecords, func(r *armprivatedns.PtrRecord) *armdns.PtrRecord { return (*armdns.PtrRecord)(r) }),
		SrvRecords:  convert(p.SrvRecords, func(r *armprivatedns.SrvRecord) *armdns.SrvRecord { return (*armdns.SrvRecord)(r) }),
		TxtRecords:  convert(p.TxtRecords, func(r *armprivatedns.TxtRecord) *armdns.TxtRecord { return (*armdns.TxtRecord)(r) }),
	}
	return set
}

func (s privateService) put(ctx context.Context, at address, set recordSet, etag string) error {
	p := set.Properties
	private := armprivatedns.RecordSet{Properties: &armprivatedns.RecordSetProperties{
		TTL: p.TTL, Metadata: p.Metadata, CnameRecord: (*armprivatedns.CnameRecord)(p.CnameRecord),
		ARecords:    convert(p.ARecords, func(r *armdns.ARecord) *armprivatedns.ARecord { return (*armprivatedns.ARecord)(r) }),
		AaaaRecords: convert(p.AaaaRecords, func(r *armdns.AaaaRecord) *armprivatedns.AaaaRecord { return (*armprivatedns.AaaaRecord)(r) }),
		MxRecords:   convert(p.MxRecords, func(r *armdns.MxRecord) *armprivatedns.MxRecord { return (*armprivatedns.MxRecord)(r) }),
		PtrRecords:  convert(p.PtrRecords, func(r *armdns.PtrRecord) *armprivatedns.PtrRecord { return (*armprivatedns.PtrRecord)(r) }),
		SrvRecords:  convert(p.SrvRecords, func(r *armdns.SrvRecord) *armprivatedns.SrvRecord { return (*armprivatedns.SrvRecord)(r) }),
		TxtRecords:  convert(p.TxtRecords, func(r *armdns.TxtRecord) *armprivatedns.TxtRecord { return (*armprivatedns.TxtRecord)(r) }),
	}}
	var options armprivatedns.RecordSetsClientCreateOrUpdateOptions
	options.IfMatch, options.IfNoneMatch = conditions(etag)
	_, err := s.NewRecordSetsClient().CreateOrUpdate(ctx, at.group, at.zone, armprivatedns.RecordType(at.recordType), at.name, private, &options)
	return err
}

func (s privateService) delete(ctx context.Context, at address, etag string) error {
	_, err := s.NewRecordSetsClient().Delete(ctx, at.group, at.zone, armprivatedns.RecordType(at.recordType), at.name,
		&armprivatedns.RecordSetsClientDeleteOptions{IfMatch: &etag})
	return err
}

func convert[From, To any](records []From, one func(From) To) (converted []To) {
	for _, record := range records {
		converted = append(converted, one(record))
	}
	return converted
}

func value[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}
