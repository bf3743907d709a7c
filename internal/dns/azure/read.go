package azure

import (
	"context"
	"errors"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
)

const (
	// listingLife bounds how old a read may be in a long apply. Writes are conditional, so age costs at most a retry.
	listingLife = time.Minute
	// getsBeforeListing spares those who have a set or two in a large zone its listing.
	getsBeforeListing = 2
	pageSize          = 100
)

// storedSet is a set as either API returns it.
type storedSet struct {
	recordSet
	isAutoRegistered bool
}

// slot tells the sets of one zone apart.
type slot struct{ name, recordType string }

func slotOf(name, recordType string) slot {
	return slot{strings.ToLower(name), strings.ToUpper(recordType)}
}

// listing is what one list has shown of a zone. A private zone allows only 200 GETs of sets a minute.
type listing struct {
	mu       sync.Mutex
	gets     int
	listedAt time.Time
	sets     map[slot]storedSet
	// doubted sets have been written to since.
	doubted map[slot]bool
	// isForbidden is for a role that may read single sets only.
	isForbidden bool
	// err is that of the last list, if it failed. All who have waited for it share it.
	err      error
	failedAt time.Time
}

func (d *Driver) listingOf(zone dns.Zone) *listing {
	stored, _ := d.listings.LoadOrStore(zone.ID, &listing{doubted: map[slot]bool{}})
	return stored.(*listing)
}

// Get reads one set, from the zone's listing where it can.
func (d *Driver) Get(ctx context.Context, zone dns.Zone, key dns.Key) (dns.Set, error) {
	api, at, err := d.locate(ctx, zone, key)
	if err != nil {
		return dns.Set{}, err
	}
	stored, isAnswered, err := d.listingOf(zone).find(ctx, api, at)
	if !isAnswered {
		stored, err = api.get(ctx, at)
	}
	switch {
	case isAbsent(err):
		return dns.Set{Key: key}, nil
	case err != nil:
		return dns.Set{}, brief(err)
	case stored.Etag == nil:
		return dns.Set{Key: key}, nil
	case stored.isAutoRegistered:
		return dns.Set{}, errors.New("a virtual machine registered this record and keeps it; choose another name")
	}
	return fromAPI(key, stored.recordSet)
}

// find looks a record set up in the zone's listing. isAnswered is false if the set must be requested by itself.
func (l *listing) find(ctx context.Context, api service, at address) (set storedSet, isAnswered bool, err error) {
	asked := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.gets++
	if l.gets <= getsBeforeListing || l.isForbidden {
		return set, false, nil
	}
	if l.failedAt.After(asked) {
		return set, true, l.err
	}
	if time.Since(l.listedAt) > listingLife {
		err = l.fill(ctx, api, at)
	}
	wanted := slotOf(at.name, at.recordType)
	return l.sets[wanted], !l.isForbidden && !l.doubted[wanted], err
}

func (l *listing) fill(ctx context.Context, api service, in address) error {
	sets, err := api.list(ctx, in)
	if err != nil {
		l.err = err
		l.failedAt = time.Now()
		l.isForbidden = statusOf(err) == http.StatusForbidden
		return err
	}
	l.listedAt = time.Now()
	l.sets = map[slot]storedSet{}
	clear(l.doubted)
	for _, set := range sets {
		l.sets[slotOf(value(set.Name), path.Base(value(set.Type)))] = set
	}
	return nil
}

func (l *listing) doubt(at address) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.doubted[slotOf(at.name, at.recordType)] = true
}
