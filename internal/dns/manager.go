package dns

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// Statuses of a record set.
const (
	Applied = "applied"
	Pending = "pending"
	DryRun  = "dry_run"
)

// DefaultTTL applies where the provider sets none. No back end has a default of its own.
const DefaultTTL = 300

// Manager serves every record set of one provider.
type Manager struct {
	drivers    map[string]Driver
	defaultTTL uint32
	names      memo.Locks[string]
	// wanted has a placedValue for each value that an apply of this run has asked for. DNS has no marks, so only this
	// keeps the destroy that follows a create from taking the successor's values.
	wanted sync.Map
	// refused has, by a placedName, the Set that an apply of this run could not write.
	refused sync.Map
	left    leftValues
	planned plans
}

type placedName struct {
	zone Zone
	name string
}

type placedValue struct {
	zone  Zone
	key   Key
	value string
}

// NewManager returns a manager for drivers, by the name of their back end.
func NewManager(drivers map[string]Driver, defaultTTL uint32) *Manager {
	return &Manager{drivers: drivers, defaultTTL: cmp.Or(defaultTTL, DefaultTTL)}
}

// HasBackend tells whether any back end is configured.
func (m *Manager) HasBackend() bool { return len(m.drivers) > 0 }

// TTL returns the TTL that a requested one stands for.
func (m *Manager) TTL(requested uint32) uint32 { return cmp.Or(requested, m.defaultTTL) }

// Outcome is the result of Apply.
type Outcome struct {
	Zone, Status, Message string
	// Changes is what was written, or would have been.
	Changes []string
	// Holdings is what the resource owns now. It is valid after an error too.
	Holdings []Holding
	Warnings []string
}

// Tolerates tells whether err is only a warning for this request.
func (r Request) Tolerates(ctx context.Context, err error) bool {
	return !r.Strict && !input.IsInvalid(err) && ctx.Err() == nil
}

// Apply writes the requested set, and then withdraws what holdings hold anywhere else.
func (m *Manager) Apply(ctx context.Context, request Request, holdings []Holding) (Outcome, error) {
	run := &run{Manager: m, Request: request, Outcome: Outcome{Status: Applied, Holdings: slices.Clone(holdings), Changes: []string{}}}
	err := run.apply(ctx)
	if request.DryRun {
		run.Status = DryRun
		run.Holdings = holdings
	}
	if err == nil || !request.Tolerates(ctx, err) {
		return run.Outcome, err
	}
	run.Message = err.Error()
	if request.DryRun {
		run.Warnings = append(run.Warnings, fmt.Sprintf("The dry run of %s could not finish: %v", request.FQDN, err))
	} else {
		run.Status = Pending
		run.Warnings = append(run.Warnings, fmt.Sprintf("DNS record %s is pending: %v\nEvery apply tries again. Set strict = true to make this an error.", request.FQDN, err))
	}
	return run.Outcome, nil
}

// Remove withdraws the held values, and no others. It returns warnings for the user.
func (m *Manager) Remove(ctx context.Context, request Request, holdings []Holding) (warnings []string, err error) {
	run := &run{Manager: m, Request: request}
	for _, holding := range holdings {
		if request.DryRun && len(holding.Values) > 0 {
			run.Warnings = append(run.Warnings, fmt.Sprintf("dry_run is set, so %s is left behind", holding))
			continue
		}
		switch err := run.release(ctx, holding); {
		case err == nil:
		case request.Tolerates(ctx, err):
			run.Warnings = append(run.Warnings, fmt.Sprintf("DNS record %s is left behind\n%v\nDelete it by hand.", holding, err))
		default:
			return run.Warnings, fmt.Errorf("deleting %s: %w", holding, err)
		}
	}
	return run.Warnings, nil
}

// LeaveForSuccessor keeps the values that the create of a replacement wants too, so that they answer throughout. It
// returns the rest of the holding.
func (m *Manager) LeaveForSuccessor(holding Holding, wanted []string) (rest Holding) {
	rest = holding.Without(wanted)
	m.left.add(holding.Without(rest.Values))
	return rest
}

// Read returns the set that holding is about, as it is now.
func (m *Manager) Read(ctx context.Context, holding Holding) (Set, error) {
	driver, err := m.driverOf(holding.Zone)
	if err != nil {
		return Set{}, err
	}
	return driver.Get(ctx, holding.Zone, holding.Key)
}

// Import takes every value of an existing set.
func (m *Manager) Import(ctx context.Context, key Key, zoneHint string) (Holding, error) {
	zone, err := m.chooseZone(ctx, key.Name, zoneHint)
	if err != nil {
		return Holding{}, err
	}
	holding := Holding{Zone: zone, Key: key, Imported: true}
	live, err := m.Read(ctx, holding)
	if err == nil && !live.Exists() {
		err = fmt.Errorf("zone %s has no such set", zone)
	}
	holding.Values = minus(live.Values)
	return holding, err
}

func (m *Manager) driverOf(zone Zone) (Driver, error) {
	if driver := m.drivers[zone.Backend]; driver != nil {
		return driver, nil
	}
	return nil, fmt.Errorf("zone %s is on %s, which the provider's `dns` no longer has", zone.Name, zone.Backend)
}
