// Package route53 is the DNS driver for Amazon Route 53's public and private zones.
package route53

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// Route 53's limits.
const (
	maxSetValues   = 400
	maxValueChars  = 4000
	maxBatchValues = 1000
	maxBatchChars  = 32000
)

// Driver shares reads and writes between all sets of a zone.
type Driver struct {
	dns.ZoneList
	config  func(context.Context) (aws.Config, error)
	clients memo.Map[struct{}, *route53.Client]
	hosted  memo.Map[string, *hostedZone]
}

// hostedZone is the driver's state for one zone.
type hostedZone struct {
	id     string
	client *route53.Client
	cache  cache
	queue  *dns.Queue[*write]
}

// New returns a driver that calls config on first use.
func New(config func(context.Context) (aws.Config, error)) *Driver {
	driver := &Driver{config: config}
	driver.List = driver.listZones
	return driver
}

func (d *Driver) client(ctx context.Context) (*route53.Client, error) {
	return d.clients.Get(ctx, struct{}{}, func() (*route53.Client, error) {
		cfg, err := d.config(ctx)
		if err != nil {
			return nil, err
		}
		return route53.NewFromConfig(cfg), nil
	})
}

func (d *Driver) zone(ctx context.Context, zone dns.Zone) (*hostedZone, error) {
	return d.hosted.Get(ctx, zone.ID, func() (*hostedZone, error) {
		client, err := d.client(ctx)
		hosted := &hostedZone{id: zone.ID, client: client}
		hosted.queue = &dns.Queue[*write]{Send: hosted.send, Fit: fit, IsAboutContent: isAboutContent, Gathers: true}
		return hosted, err
	})
}

func (d *Driver) listZones(ctx context.Context) ([]dns.Zone, error) {
	client, err := d.client(ctx)
	if err != nil {
		return nil, err
	}
	var zones []dns.Zone
	for pages := route53.NewListHostedZonesPaginator(client, &route53.ListHostedZonesInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, zone := range page.HostedZones {
			zones = append(zones, dns.Zone{
				ID: strings.TrimPrefix(aws.ToString(zone.Id), "/hostedzone/"), Name: plainName(zone.Name),
				Private: zone.Config != nil && zone.Config.PrivateZone,
			})
		}
	}
	return zones, nil
}

// Check enforces Route 53's limits on one set.
func (d *Driver) Check(_ dns.Zone, set dns.Set) error {
	if len(set.Values) > maxSetValues {
		return input.Invalid("rdata", "the set has %d values and Route 53 holds at most %d; split it over several names", len(set.Values), maxSetValues)
	}
	if set.Type == "NS" && strings.HasPrefix(set.Name, "*") && set.Exists() {
		return input.Invalid("fqdn", "Route 53 has no wildcard NS records; name the subdomain")
	}
	total := 0
	for _, value := range set.Values {
		length := len(spell(set.Type, value))
		total += length
		if length > maxValueChars {
			return input.Invalid("rdata", "a value has %d characters when quoted and Route 53 holds at most %d; shorten it", length, maxValueChars)
		}
	}
	if total > maxBatchChars {
		return input.Invalid("rdata", "the set has %d characters and Route 53 takes at most %d in one change; split it over several names", total, maxBatchChars)
	}
	return nil
}

func plainName(name *string) string {
	return strings.ToLower(strings.TrimSuffix(dns.Octal.Unquote(aws.ToString(name)), "."))
}

func spell(recordType, value string) string {
	if recordType == "TXT" {
		return dns.Octal.Quote(value)
	}
	return value
}

func keyOf(set types.ResourceRecordSet) dns.Key {
	return dns.Key{Name: plainName(set.Name), Type: string(set.Type)}
}

func hasRoutingPolicy(set *types.ResourceRecordSet) bool {
	return set.SetIdentifier != nil || set.TrafficPolicyInstanceId != nil
}

// fromAPI converts a set. stored is nil if there is none.
func fromAPI(key dns.Key, stored *types.ResourceRecordSet) (dns.Set, error) {
	set := dns.Set{Key: key}
	switch {
	case stored == nil:
	case hasRoutingPolicy(stored), stored.AliasTarget != nil && key.Type == "TXT":
		return set, fmt.Errorf("%s has a routing policy or an alias that this resource cannot represent; manage it with aws_route53_record", key)
	case stored.AliasTarget != nil:
		target := stored.AliasTarget
		value, err := dns.Alias{Name: plainName(target.DNSName), ZoneID: aws.ToString(target.HostedZoneId), EvaluateTargetHealth: target.EvaluateTargetHealth}.Value()
		set.Values = []string{value}
		set.Raw = []string{value}
		return set, err
	default:
		set.TTL = uint32(aws.ToInt64(stored.TTL))
		for _, record := range stored.ResourceRecords {
			if raw := aws.ToString(record.Value); key.Type == "TXT" {
				set.Add(dns.Octal.Unquote(raw), raw)
			} else {
				set.Add(raw, raw)
			}
		}
	}
	return set, nil
}

// toAPI converts a set whose values are spelled raw.
func toAPI(set dns.Set, raw []string) *types.ResourceRecordSet {
	if !set.Exists() {
		return nil
	}
	stored := &types.ResourceRecordSet{Name: aws.String(set.Name + "."), Type: types.RRType(set.Type)}
	if alias := set.Alias(); alias != nil {
		stored.AliasTarget = &types.AliasTarget{DNSName: aws.String(alias.Name + "."), HostedZoneId: &alias.ZoneID, EvaluateTargetHealth: alias.EvaluateTargetHealth}
		return stored
	}
	stored.TTL = aws.Int64(int64(set.TTL))
	for _, value := range raw {
		stored.ResourceRecords = append(stored.ResourceRecords, types.ResourceRecord{Value: &value})
	}
	return stored
}
