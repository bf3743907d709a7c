package kube

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// AddressKinds maps the kinds that have an outside address to their API.
var AddressKinds = map[string]string{"Service": "v1", "Ingress": "networking.k8s.io/v1", "Gateway": "gateway.networking.k8s.io/v1"}

// Addresses is where an object is reached from outside. Each list is sorted.
type Addresses struct{ IPv4, IPv6, Hostnames []string }

// Found tells whether there is any address.
func (a Addresses) Found() bool { return len(a.IPv4)+len(a.IPv6)+len(a.Hostnames) > 0 }

// WaitForAddresses waits until the object has an address. If it is optional, a missing object gives no addresses
// at once, and so does one that has none when the time is up.
func (c *Cluster) WaitForAddresses(ctx context.Context, ref Ref, optional bool, timeout time.Duration) (found Addresses, err error) {
	var readErr error
	err = Poll(ctx, timeout, func(ctx context.Context) (string, error) {
		var live *Object
		live, readErr = c.Get(ctx, ref)
		switch {
		case readErr != nil, live == nil && optional:
			return "", readErr
		case live == nil:
			return ref.String() + " does not exist; check the name, or set optional = true", nil
		}
		found = addressesOf(live)
		if found.Found() {
			return "", nil
		}
		if serviceType := Text(live, "spec", "type"); ref.Kind == "Service" && serviceType != "LoadBalancer" {
			return fmt.Sprintf("%s has no address; its type is %s, and only a LoadBalancer gets one", ref, serviceType), nil
		}
		return ref.String() + " has no address; check that its controller runs", nil
	})
	if errors.Is(err, ErrTimeout) && readErr == nil {
		if optional {
			return found, nil
		}
		err = fmt.Errorf("%w%s", err, c.explain(ctx, []Ref{ref}))
	}
	return found, err
}

func addressesOf(live *Object) (found Addresses) {
	var all []string
	for _, entry := range Items(live, "status", "loadBalancer", "ingress") {
		all = append(all, Text(entry, "ip"), Text(entry, "hostname"))
	}
	for _, entry := range Items(live, "status", "addresses") {
		if kind := Text(entry, "type"); kind == "" || kind == "IPAddress" || kind == "Hostname" {
			all = append(all, Text(entry, "value"))
		}
	}
	external, _, _ := unstructured.NestedStringSlice(live.Object, "spec", "externalIPs")
	all = append(all, external...)
	slices.Sort(all)
	for _, address := range slices.Compact(all) {
		switch ip, err := netip.ParseAddr(address); {
		case address == "":
		case err != nil:
			found.Hostnames = append(found.Hostnames, strings.ToLower(address))
		case ip.Is4():
			found.IPv4 = append(found.IPv4, ip.String())
		default:
			found.IPv6 = append(found.IPv6, ip.String())
		}
	}
	return found
}
