package dns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// ErrNoBackend means that the provider has no `dns`.
var ErrNoBackend = input.Invalid("dns", "the provider has no DNS back end; give it dns = { route53 = {} }, azure or rfc2136")

// chooseZone returns the zone that hint names, else the longest one that contains name.
func (m *Manager) chooseZone(ctx context.Context, name, hint string) (Zone, error) {
	if len(m.drivers) == 0 {
		return Zone{}, ErrNoBackend
	}
	var zones []Zone
	var silent []error
	for _, backend := range slices.Sorted(maps.Keys(m.drivers)) {
		found, err := m.drivers[backend].Zones(ctx, name)
		if err != nil {
			silent = append(silent, fmt.Errorf("finding the zone on %s: %w", backend, err))
		}
		for _, zone := range found {
			zone.Backend = backend
			zones = append(zones, zone)
		}
	}
	candidates := bestZones(zones, hint)
	_, hintIsName := hintedName(hint)
	switch {
	case len(silent) > 0 && (hint == "" || len(candidates) == 0):
		// A back end that is down may have a better match.
		return Zone{}, errors.Join(silent...)
	case len(candidates) == 1:
		return candidates[0], nil
	case len(candidates) > 1:
		return Zone{}, input.Invalid("zone_hint", "%s fits several zones: %s; set zone_hint to the id of one", name, listZones(candidates))
	case hint != "" && !hintIsName:
		return Zone{}, input.Invalid("zone_hint", "no zone with id %q contains %s; those that do: %s", hint, name, listZones(zones))
	case hint != "":
		return Zone{}, fmt.Errorf("no back end has zone %s; create it, or correct zone_hint", hint)
	}
	return Zone{}, fmt.Errorf("no back end has a zone that contains %s; create the zone, or correct fqdn", name)
}

func bestZones(zones []Zone, hint string) []Zone {
	longest := 0
	for _, zone := range zones {
		longest = max(longest, len(zone.Name))
	}
	hintName, _ := CanonicalName(hint)
	return slices.DeleteFunc(slices.Clone(zones), func(zone Zone) bool {
		if hint == "" {
			return len(zone.Name) < longest
		}
		return zone.Name != hintName && !strings.EqualFold(zone.ID, strings.TrimPrefix(hint, "/hostedzone/"))
	})
}

func listZones(zones []Zone) string {
	names := make([]string, len(zones))
	for i, zone := range zones {
		names[i] = zone.String()
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
