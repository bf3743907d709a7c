package route53

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
)

const (
	// cacheLife bounds how old a read may be in a long apply. Writes are conditional, so age costs at most a retry.
	cacheLife = time.Minute
	// missesBeforeListing is how many sets are looked up alone before the zone is listed as well.
	missesBeforeListing = 2
	pageSize            = 300
)

// cache holds what was read of a zone. The first sets are looked up alone. After that each miss also fetches the
// next page of the whole zone, so the requests never exceed about twice the cheaper of the two ways.
type cache struct {
	mu sync.Mutex
	snapshot
	// err is that of the last read that failed. All who have waited for it share it.
	err      error
	failedAt time.Time
}

type snapshot struct {
	started time.Time
	// sets holds nil for a set that is known not to exist.
	sets map[dns.Key]*types.ResourceRecordSet
	// doubted sets must be read again, whatever the listing said.
	doubted  map[dns.Key]bool
	misses   int
	nextPage route53.ListResourceRecordSetsInput
	complete bool
}

// lock locks the cache, and empties it if its content is too old.
func (c *cache) lock() (unlock func()) {
	c.mu.Lock()
	if time.Since(c.started) > cacheLife {
		c.snapshot = snapshot{started: time.Now(), sets: map[dns.Key]*types.ResourceRecordSet{}, doubted: map[dns.Key]bool{}}
	}
	return c.mu.Unlock
}

func (c *cache) knows(key dns.Key) bool {
	_, seen := c.sets[key]
	return (seen || c.complete) && !c.doubted[key]
}

// Get answers from the zone's cache where it can.
func (d *Driver) Get(ctx context.Context, zone dns.Zone, key dns.Key) (dns.Set, error) {
	hosted, err := d.zone(ctx, zone)
	if err != nil {
		return dns.Set{}, err
	}
	asked := time.Now()
	defer hosted.cache.lock()()
	if c := &hosted.cache; c.failedAt.After(asked) && !c.knows(key) {
		err = c.err
	} else {
		err = hosted.learn(ctx, key)
		if err != nil {
			c.err = err
			c.failedAt = time.Now()
		}
	}
	if gone := new(types.NoSuchHostedZone); errors.As(err, &gone) {
		return dns.Set{Key: key}, nil
	} else if err != nil {
		return dns.Set{}, err
	}
	return fromAPI(key, hosted.cache.sets[key])
}

func (z *hostedZone) learn(ctx context.Context, key dns.Key) error {
	c := &z.cache
	if c.knows(key) {
		return nil
	}
	c.misses++
	if c.misses > missesBeforeListing && !c.doubted[key] {
		page, err := z.list(ctx, c.nextPage, pageSize)
		if err != nil {
			return err
		}
		c.nextPage = route53.ListResourceRecordSetsInput{
			StartRecordName: page.NextRecordName, StartRecordType: page.NextRecordType, StartRecordIdentifier: page.NextRecordIdentifier,
		}
		c.complete = !page.IsTruncated
		if c.knows(key) {
			return nil
		}
	}
	size := int32(pageSize)
	if c.misses <= missesBeforeListing || c.doubted[key] {
		size = 1
	}
	// A listing starts at or after the name, so the set exists only if it shows up.
	delete(c.sets, key)
	start := route53.ListResourceRecordSetsInput{StartRecordName: aws.String(strings.Replace(key.Name, "*", `\052`, 1) + "."), StartRecordType: types.RRType(key.Type)}
	if _, err := z.list(ctx, start, size); err != nil {
		c.doubted[key] = true
		return err
	}
	c.remember(key, c.sets[key])
	return nil
}

func (c *cache) remember(key dns.Key, set *types.ResourceRecordSet) {
	c.sets[key] = set
	delete(c.doubted, key)
}

func (z *hostedZone) list(ctx context.Context, from route53.ListResourceRecordSetsInput, size int32) (*route53.ListResourceRecordSetsOutput, error) {
	from.HostedZoneId = &z.id
	from.MaxItems = &size
	page, err := z.client.ListResourceRecordSets(ctx, &from)
	if err != nil {
		return nil, err
	}
	for _, set := range page.ResourceRecordSets {
		z.cache.remember(keyOf(set), &set)
	}
	return page, nil
}
