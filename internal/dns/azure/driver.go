// Package azure is the DNS driver for Azure's public and private zones.
package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// Azure's limits.
const (
	maxRecords          = 20
	maxPublicTXTRecords = 400
	maxTextChars        = 4096
)

// Driver serves the zones of one subscription or resource group.
type Driver struct {
	dns.ZoneList
	settings Settings
	clients  memo.Map[struct{}, services]
	// listings holds a *listing by its zone's id.
	listings sync.Map
}

// New returns a driver that has not yet logged in.
func New(settings Settings) (*Driver, error) {
	driver := &Driver{settings: settings}
	driver.List = driver.listZones
	return driver, settings.validate()
}

// service is the public or the private API. Sets pass through it in the public API's types.
type service interface {
	zones(ctx context.Context, group string) ([]dns.Zone, error)
	// list returns all sets of the address's zone.
	list(ctx context.Context, in address) ([]storedSet, error)
	get(ctx context.Context, at address) (storedSet, error)
	// put writes if the set still has the ETag, or if it does not exist and the ETag is empty.
	put(ctx context.Context, at address, set recordSet, etag string) error
	delete(ctx context.Context, at address, etag string) error
}

type services struct{ public, private service }

// address locates a set. Its name is relative to the zone.
type address struct{ group, zone, name, recordType string }

func (d *Driver) services(ctx context.Context) (services, error) {
	return d.clients.Get(ctx, struct{}{}, d.settings.connect)
}

func (d *Driver) locate(ctx context.Context, zone dns.Zone, key dns.Key) (service, address, error) {
	all, err := d.services(ctx)
	if err != nil {
		return nil, address{}, err
	}
	id, err := arm.ParseResourceID(zone.ID)
	if err != nil {
		return nil, address{}, err
	}
	if !strings.EqualFold(id.SubscriptionID, d.settings.SubscriptionID) {
		return nil, address{}, fmt.Errorf("zone %s is in subscription %s, and the provider is set to another", zone.Name, id.SubscriptionID)
	}
	at := address{group: id.ResourceGroupName, zone: id.Name, name: strings.TrimSuffix(key.Name, "."+zone.Name), recordType: key.Type}
	if key.Name == zone.Name {
		at.name = "@"
	}
	if zone.Private {
		return all.private, at, nil
	}
	return all.public, at, nil
}

func (d *Driver) listZones(ctx context.Context) ([]dns.Zone, error) {
	all, err := d.services(ctx)
	if err != nil {
		return nil, err
	}
	public, publicErr := all.public.zones(ctx, d.settings.ResourceGroup)
	if publicErr != nil && !isOtherKind(publicErr) {
		return nil, brief(publicErr)
	}
	private, privateErr := all.private.zones(ctx, d.settings.ResourceGroup)
	if privateErr != nil && (publicErr != nil || !isOtherKind(privateErr)) {
		return nil, brief(privateErr)
	}
	return append(public, private...), nil
}

// Apply writes one set at a time, each guarded by its ETag. Azure has no transactions, so if the second half of a
// change of type fails, the first is undone.
func (d *Driver) Apply(ctx context.Context, zone dns.Zone, changes []dns.Change) error {
	for i, change := range changes {
		err := d.applyOne(ctx, zone, change)
		if err == nil {
			continue
		}
		for _, made := range changes[:i] {
			if undoErr := d.undo(context.WithoutCancel(ctx), zone, made); undoErr != nil {
				return fmt.Errorf("%s; and restoring %s failed: %w", err.Error(), made.Old.Key, undoErr)
			}
		}
		if i > 0 {
			// Restoring gave the set a new ETag, which would look like another writer.
			return errors.New(err.Error())
		}
		return err
	}
	return nil
}

func (d *Driver) undo(ctx context.Context, zone dns.Zone, made dns.Change) error {
	live, err := d.Get(ctx, zone, made.Old.Key)
	if err != nil || !live.Equal(made.New) {
		return err
	}
	live.Metadata = made.Old.Metadata
	return d.applyOne(ctx, zone, dns.Change{Old: live, New: made.Old})
}

func (d *Driver) applyOne(ctx context.Context, zone dns.Zone, change dns.Change) error {
	api, at, err := d.locate(ctx, zone, change.Old.Key)
	if err != nil {
		return err
	}
	// Whether or not the write succeeds, the set may have another ETag afterwards.
	defer d.listingOf(zone).doubt(at)
	if change.New.Exists() {
		var set recordSet
		set, err = toAPI(change)
		if err != nil {
			return err
		}
		err = api.put(ctx, at, set, change.Old.Version)
	} else {
		err = api.delete(ctx, at, change.Old.Version)
	}
	if status := statusOf(err); status == http.StatusPreconditionFailed || status == http.StatusConflict {
		return fmt.Errorf("%w: %w", dns.ErrRejected, brief(err))
	}
	return brief(err)
}

// Check enforces Azure's limits on one set.
func (d *Driver) Check(zone dns.Zone, set dns.Set) error {
	limit := maxRecords
	if set.Type == "TXT" && !zone.Private {
		limit = maxPublicTXTRecords
	}
	switch chars := utf8.RuneCountInString(strings.Join(set.Values, "")); {
	case set.Alias() != nil:
		return input.Invalid("alias", "only Route 53 has aliases, and this zone is on Azure; use rdata")
	case set.Type == "HTTPS" || set.Type == "SVCB":
		return input.Invalid("type", "Azure DNS has no %s records; use a zone on Route 53 or an RFC 2136 server", set.Type)
	case zone.Private && (set.Type == "NS" || set.Type == "CAA"):
		return input.Invalid("type", "Azure's private zones have no %s records; use a public zone", set.Type)
	case len(set.Values) > limit:
		return input.Invalid("rdata", "the set has %d values and Azure holds at most %d; split it over several names", len(set.Values), limit)
	case set.Type == "TXT" && chars > maxTextChars:
		return input.Invalid("rdata", "the set has %d characters and Azure holds at most %d; split it over several names", chars, maxTextChars)
	}
	return nil
}
