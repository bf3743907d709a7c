package rfc2136

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	miekg "github.com/miekg/dns"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
)

// besideCNAME are the types whose presence makes a server ignore a new CNAME.
var besideCNAME = append([]string{"PTR", "HTTPS", "SVCB", "SSHFP", "TLSA", "NAPTR", "DNAME", "HINFO", "LOC", "SPF", "URI"}, dns.Types...)

// Apply sends the changes in one update message, which may have those of other names too, and reads the result back, since a server acknowledges updates that it ignores.
func (d *Driver) Apply(ctx context.Context, zone dns.Zone, changes []dns.Change) error {
	update := new(miekg.Msg).SetUpdate(zone.Name + ".")
	for _, change := range changes {
		if err := addChange(update, zone, change); err != nil {
			return err
		}
		guardCNAME(update, change, changes)
	}
	queue, err := d.queues.Get(ctx, zone.Name, func() (*dns.Queue[*miekg.Msg], error) {
		return &dns.Queue[*miekg.Msg]{Send: d.sendUpdates, Fit: fit, IsAboutContent: isAboutContent}, nil
	})
	if err == nil {
		err = queue.Do(ctx, update)
	}
	if err != nil || strings.HasPrefix(changes[0].Old.Name, "*") {
		d.wildcards.Clear()
	}
	if errors.Is(err, dns.ErrRejected) {
		return fmt.Errorf("%w: a CNAME cannot share %s with other records", err, changes[0].Old.Name)
	} else if err != nil {
		return err
	}
	for _, change := range changes {
		live, err := d.Get(ctx, zone, change.Old.Key)
		if err != nil {
			return fmt.Errorf("reading the update back: %w", err)
		}
		if !live.Equal(change.New) {
			return fmt.Errorf("%w: %s acknowledged the update of %s but ignored it", dns.ErrRejected, d.server.address, live.Key)
		}
	}
	return nil
}

func fit(updates []*miekg.Msg) int {
	size := 0
	for i, update := range updates {
		size += update.Len()
		if size > maxMessageBytes {
			return i
		}
	}
	return len(updates)
}

func isAboutContent(err error) bool {
	var refusal refusalError
	return errors.Is(err, dns.ErrRejected) || errors.As(err, &refusal) && refusal.code != miekg.RcodeNotAuth
}

func (d *Driver) sendUpdates(ctx context.Context, updates []*miekg.Msg) error {
	joint := new(miekg.Msg).SetUpdate(updates[0].Question[0].Name)
	joint.Compress = true
	for _, update := range updates {
		joint.Answer = append(joint.Answer, update.Answer...)
		joint.Ns = append(joint.Ns, update.Ns...)
	}
	reply, err := d.server.send(ctx, joint, miekg.RcodeNXRrset, miekg.RcodeYXRrset)
	if err == nil && reply.Rcode != miekg.RcodeSuccess {
		return fmt.Errorf("%w (%s)", dns.ErrRejected, miekg.RcodeToString[reply.Rcode])
	}
	return err
}

func addChange(update *miekg.Msg, zone dns.Zone, change dns.Change) error {
	key := change.Old.Key
	// The message's methods change the records they are given, so each gets its own.
	old, err := parseRecords(key, 0, change.Old.Raw)
	if err != nil {
		return err
	}
	spelled := change.Spell(func(value string) string {
		if key.Type == "TXT" {
			return dns.Decimal.Quote(value)
		}
		return value
	})
	wanted, err := parseRecords(key, change.New.TTL, spelled)
	if err != nil {
		return err
	}
	if change.Old.Exists() {
		update.Used(old)
	} else {
		update.RRsetNotUsed(anyOf(key))
	}
	update.RemoveRRset(anyOf(key))
	update.Insert(wanted)
	if key.Type == "NS" && key.Name == zone.Name {
		// A server ignores the removal of this whole set, but not of single records once others stand.
		dropped, err := parseRecords(key, 0, slices.DeleteFunc(slices.Clone(change.Old.Raw), func(raw string) bool { return slices.Contains(spelled, raw) }))
		update.Remove(dropped)
		return err
	}
	return nil
}

// guardCNAME fails the message where a CNAME would meet other records. The server would otherwise make the
// message's deletions and drop its additions.
func guardCNAME(update *miekg.Msg, change dns.Change, all []dns.Change) {
	if change.Old.Exists() || !change.New.Exists() {
		return
	}
	excluded := []string{"CNAME"}
	if change.New.Type == "CNAME" {
		excluded = besideCNAME
	}
	for _, recordType := range excluded {
		goesAway := func(c dns.Change) bool { return c.Old.Type == recordType && !c.New.Exists() }
		if recordType != change.New.Type && !slices.ContainsFunc(all, goesAway) {
			update.RRsetNotUsed(anyOf(dns.Key{Name: change.New.Name, Type: recordType}))
		}
	}
}

func anyOf(key dns.Key) []miekg.RR {
	return []miekg.RR{&miekg.ANY{Hdr: miekg.RR_Header{Name: key.Name + ".", Rrtype: miekg.StringToType[key.Type]}}}
}

func parseRecords(key dns.Key, ttl uint32, raws []string) ([]miekg.RR, error) {
	records := make([]miekg.RR, len(raws))
	for i, raw := range raws {
		var err error
		records[i], err = miekg.NewRR(fmt.Sprintf("%s. %d IN %s %s", key.Name, ttl, key.Type, raw))
		if err != nil {
			return nil, fmt.Errorf("a value of %s: %w", key, err)
		}
	}
	return records, nil
}
