package awsfake

import (
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

type change struct {
	Action string
	Set    RecordSet `xml:"ResourceRecordSet"`
}

func (s *Route53) change(w http.ResponseWriter, r *http.Request, zone *hostedZone) {
	if !zone.changing.CompareAndSwap(false, true) {
		writeError(w, http.StatusBadRequest, "PriorRequestNotComplete", "The request was rejected because Route 53 was still processing a prior request.")
		return
	}
	defer zone.changing.Store(false)
	var batch struct {
		Changes []change `xml:"ChangeBatch>Changes>Change"`
	}
	if err := xml.NewDecoder(r.Body).Decode(&batch); err != nil {
		writeError(w, http.StatusBadRequest, "InvalidInput", err.Error())
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if zone.readOnly {
		writeError(w, http.StatusForbidden, "AccessDenied", "not authorized to perform: route53:ChangeResourceRecordSets")
	} else if sets, err := zone.after(batch.Changes); err != nil {
		writeError(w, http.StatusBadRequest, "InvalidChangeBatch", err.Error())
	} else {
		zone.sets = sets
		writeChange(w, "PENDING")
	}
}

// after returns the zone's sets after all the changes, or the first fault.
func (z *hostedZone) after(changes []change) ([]RecordSet, error) {
	sets := slices.Clone(z.sets)
	values := 0
	chars := 0
	for _, c := range changes {
		set := c.Set
		weight := 1
		set.Name = storedName(set.Name)
		if c.Action == "UPSERT" {
			weight = 2
		}
		values = values + weight*len(set.Records)
		chars = chars + weight*len(strings.Join(set.values(), ""))
		if values > 1000 || chars > 32000 {
			return nil, errors.New("the batch has more than 1000 values or 32000 characters")
		}
		at, exists := slices.BinarySearchFunc(sets, set, inListOrder)
		switch {
		case c.Action == "DELETE" && (!exists || !sets[at].sameContent(set)):
			return nil, fmt.Errorf("tried to delete resource record set [name='%s', type='%s'] but the values provided do not match", set.Name, set.Type)
		case c.Action == "CREATE" && exists:
			return nil, fmt.Errorf("tried to create resource record set [name='%s', type='%s'] but it already exists", set.Name, set.Type)
		case exists:
			sets = slices.Delete(sets, at, at+1)
		}
		if c.Action != "DELETE" {
			if err := z.check(set, sets); err != nil {
				return nil, fmt.Errorf("RRSet of type %s with DNS name %s: %w", set.Type, set.Name, err)
			}
			sets = slices.Insert(sets, at, set)
		}
	}
	if !slices.ContainsFunc(sets, func(set RecordSet) bool { return set.Name == z.Name && set.Type == "NS" }) {
		return nil, errors.New("a HostedZone must contain at least one NS record for the zone itself")
	}
	return sets, nil
}

func (s RecordSet) values() (values []string) {
	for _, record := range s.Records {
		values = append(values, record.Value)
	}
	if s.Alias != nil {
		values = append(values, fmt.Sprint("alias ", *s.Alias))
	}
	slices.Sort(values)
	return values
}

func (s RecordSet) sameContent(other RecordSet) bool {
	return slices.Equal(s.values(), other.values()) && (s.TTL == nil) == (other.TTL == nil) && (s.TTL == nil || *s.TTL == *other.TTL)
}

// quotedText is strings of printable ASCII and octal escapes, each of at most 255 bytes.
var quotedText = regexp.MustCompile(`^("([ !#-\[\]-~]|\\["\\]|\\[0-3][0-7][0-7]){0,255}" ?)+$`)

func (z *hostedZone) check(set RecordSet, others []RecordSet) error {
	clashes := slices.ContainsFunc(others, func(other RecordSet) bool {
		return other.Name == set.Name && (other.Type == set.Type || other.Type == "CNAME" || set.Type == "CNAME")
	})
	switch {
	case !strings.HasSuffix("."+set.Name, "."+z.Name):
		return errors.New("it is not in the zone")
	case clashes:
		return errors.New("it conflicts with other records with the same DNS name")
	case (set.Alias == nil) == (set.TTL == nil) || (set.Alias == nil) == (len(set.Records) == 0):
		return errors.New("it needs either an alias or a TTL and values")
	case len(set.Records) > 400 || set.Type == "CNAME" && len(set.Records) > 1:
		return errors.New("it has too many values")
	case set.Type == "NS" && strings.HasPrefix(set.Name, `\052`):
		return errors.New("NS records cannot be wildcards")
	}
	for _, record := range set.Records {
		address, err := netip.ParseAddr(record.Value)
		if set.Type == "TXT" && (len(record.Value) > 4000 || !quotedText.MatchString(record.Value)) ||
			set.Type == "A" && !address.Is4() || set.Type == "AAAA" && err != nil {
			return fmt.Errorf("value %s is not valid", record.Value)
		}
	}
	return nil
}
