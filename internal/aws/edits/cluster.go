// Package edits decides which edits a running EKS cluster would not survive. Each refusal gives the cause and the way
// out. It does no I/O.
package edits

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Unknown stands for a value that only the apply will know. It differs from every real one.
const Unknown = "(known after apply)"

// Version refuses what EKS would not take from the running version, and a rollback that is not asked for by name.
func Version(running, wanted, rollbackTo string) []string {
	from := minorOf(running)
	to := minorOf(wanted)
	switch {
	case wanted == Unknown:
		return refuse("kubernetes_version is not known at plan, so it could roll the cluster back from %s. Apply what it comes from first.", running)
	case to == from, to == from+1:
		return nil
	case to > from:
		return refuse("kubernetes_version is %s, but the cluster runs %s and EKS upgrades one minor version at a time. Apply 1.%d first.", wanted, running, from+1)
	case to < from-1:
		return refuse("kubernetes_version is %s, but the cluster runs %s and EKS rolls back one minor version at most. Set it to %[2]s.", wanted, running)
	case rollbackTo == wanted:
		return nil
	}
	return refuse("kubernetes_version is %s, but the cluster runs %s, so this would be a rollback. Set it to %[2]s, or ask with rollback_to_version = %[1]q.", wanted, running)
}

// IsRollback tells whether the wanted version is the one before the running one.
func IsRollback(running, wanted string) bool { return minorOf(wanted) == minorOf(running)-1 }

func minorOf(version string) int {
	minor, _ := strconv.Atoi(strings.TrimPrefix(version, "1.")) // The schema admits nothing else.
	return minor
}

// Key is the key of a cluster's Secrets.
type Key struct {
	ARN string
	// IsOwn means that the module manages the key, and would schedule its deletion if it stopped doing so.
	IsOwn bool
}

// KeyChange refuses to drop the key in use. Nothing overrides this, since the cluster cannot be recovered without it.
func KeyChange(running, wanted Key) []string {
	switch {
	case running.ARN == "":
		return nil
	case wanted.ARN != running.ARN:
		return refuse("This plan would drop %s, the key of the cluster's Secrets. EKS cannot change a key, and the cluster is lost when that one goes. "+
			"Put kms_key and the key back as they were. Another key needs a new cluster.", running.ARN)
	case running.IsOwn && !wanted.IsOwn:
		return refuse("kms_key names the module's own key, %s, which the module would then schedule for deletion while the cluster uses it. Remove kms_key.", running.ARN)
	}
	return nil
}

// Subnet is where a subnet of the control plane lies.
type Subnet struct{ ID, VPC, Zone string }

// ControlPlaneSubnets refuses subnets that are not in exactly the VPC and the zones of the running ones.
func ControlPlaneSubnets(running, wanted []Subnet) []string {
	var ids []string
	for _, subnet := range running {
		ids = append(ids, strconv.Quote(subnet.ID))
	}
	keep := fmt.Sprintf("control_plane_subnets = [%s]", strings.Join(ids, ", "))
	switch {
	case slices.ContainsFunc(wanted, func(subnet Subnet) bool { return subnet.ID == Unknown }):
		return refuse("A subnet of the control plane is new or replaced in this plan, so EKS may not take it. "+
			"Keep the present ones with %s, create the new ones beside them, and move in a later apply.", keep)
	case !slices.Equal(placesOf(running), placesOf(wanted)):
		return refuse("The control plane's subnets would be in %s, but EKS keeps a cluster in %s. Keep the present ones with %s.",
			strings.Join(placesOf(wanted), ", "), strings.Join(placesOf(running), ", "), keep)
	}
	return nil
}

func placesOf(subnets []Subnet) (places []string) {
	for _, subnet := range subnets {
		places = append(places, subnet.Zone+" of "+subnet.VPC)
	}
	return setOf(places)
}

// Pin is an input that may not change freely while the cluster runs.
type Pin struct {
	Value     string   `tfsdk:"value"`
	MayBecome []string `tfsdk:"may_become"`
	MayGo     bool     `tfsdk:"may_go"`
	// Reason gives the cause and the way out.
	Reason string `tfsdk:"reason"`
}

// Pins refuses the changes that the applied pins forbid, unless allowed names them.
func Pins(applied, wanted map[string]Pin, allowed []string) (refusals []string) {
	for _, name := range slices.Sorted(maps.Keys(applied)) {
		pin := applied[name]
		next, stays := wanted[name]
		isHarmless := pin.MayGo
		if stays {
			isHarmless = next.Value == pin.Value || slices.Contains(pin.MayBecome, next.Value)
		}
		if !isHarmless {
			refusals = append(refusals, unlessAllowed(name, allowed, "This plan changes %s. %s", name, pin.Reason)...)
		}
	}
	return refusals
}

func refuse(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }

func unlessAllowed(name string, allowed []string, format string, args ...any) []string {
	if slices.Contains(allowed, name) {
		return nil
	}
	return refuse("%s To do it all the same, add %q to allow_disruption.", fmt.Sprintf(format, args...), name)
}

func setOf(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// SameSet tells whether two lists have the same items, ignoring order and repeats.
func SameSet(a, b []string) bool { return slices.Equal(setOf(a), setOf(b)) }
