package edits

import (
	"maps"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/aws/fargate"
)

// says checks for exactly one refusal with the text, or with "" for none.
func says(t *testing.T, what string, refusals []string, text string) {
	t.Helper()
	isRight := len(refusals) == 0
	if text != "" {
		isRight = len(refusals) == 1 && strings.Contains(refusals[0], text)
	}
	if !isRight {
		t.Errorf("%s: got %q, want %q", what, refusals, text)
	}
}

func TestVersion(t *testing.T) {
	for _, c := range []struct{ running, wanted, rollbackTo, text string }{
		{"1.35", "1.35", "", ""},
		{"1.9", "1.10", "", ""},
		{"1.35", "1.37", "1.37", "Apply 1.36 first"},
		{"1.35", "1.34", "", `rollback_to_version = "1.34"`},
		{"1.35", "1.34", "1.33", "would be a rollback"},
		{"1.35", "1.34", "1.34", ""},
		{"1.35", "1.33", "1.33", "one minor version at most"},
		{"1.35", Unknown, Unknown, "not known at plan"},
	} {
		says(t, c.running+" to "+c.wanted, Version(c.running, c.wanted, c.rollbackTo), c.text)
	}
}

func TestKeyChange(t *testing.T) {
	own := Key{ARN: "a", IsOwn: true}
	given := Key{ARN: "a"}
	says(t, "unchanged", KeyChange(own, own), "")
	says(t, "first key", KeyChange(Key{}, own), "")
	says(t, "another", KeyChange(own, Key{ARN: "b"}), "would drop a")
	says(t, "removed", KeyChange(given, Key{ARN: Unknown, IsOwn: true}), "would drop a")
	says(t, "the module's own", KeyChange(own, given), "the module's own key")
}

func TestControlPlaneSubnets(t *testing.T) {
	present := []Subnet{{"s1", "v", "a"}, {"s2", "v", "b"}}
	says(t, "same zones", ControlPlaneSubnets(present, []Subnet{{"s3", "v", "b"}, {"s4", "v", "a"}, {"s5", "v", "a"}}), "")
	says(t, "a new zone", ControlPlaneSubnets(present, append(present, Subnet{"s3", "v", "c"})), `control_plane_subnets = ["s1", "s2"]`)
	says(t, "a zone less", ControlPlaneSubnets(present, present[:1]), "EKS keeps a cluster in")
	says(t, "another VPC", ControlPlaneSubnets(present, []Subnet{{"s3", "w", "a"}, {"s4", "w", "b"}}), "a of w")
	says(t, "unknown", ControlPlaneSubnets(present, []Subnet{{ID: Unknown}}), "new or replaced")
}

func TestPins(t *testing.T) {
	applied := map[string]Pin{"mode": {Value: "a", MayBecome: []string{"b"}, Reason: "Do not."}}
	says(t, "unchanged", Pins(applied, applied, nil), "")
	says(t, "listed", Pins(applied, map[string]Pin{"mode": {Value: "b"}, "new": {}}, nil), "")
	says(t, "not listed", Pins(applied, map[string]Pin{"mode": {Value: "c", MayBecome: []string{"c"}}}, []string{"other"}), `Do not. To do it all the same, add "mode"`)
	says(t, "removed", Pins(applied, nil, nil), "changes mode")
	says(t, "allowed", Pins(applied, nil, []string{"mode"}), "")
	says(t, "may go", Pins(map[string]Pin{"mode": {MayGo: true}}, nil, nil), "")
}

func profile(arn, subnet, namespace string) Profile {
	return Profile{ARN: arn, Subnets: []string{subnet}, Selectors: []fargate.Selector{{Namespace: namespace}}}
}

func group(arn, instanceType string) Group {
	return Group{ARN: arn, InstanceTypes: []string{instanceType}, RunsSystemPods: true}
}

func TestComputeChange(t *testing.T) {
	type profiles = map[string]Profile
	type groups = map[string]Group
	dns := profiles{"dns": profile("1", "a", "kube-system")}
	small := groups{"small": group("2", "m")}
	withDNS := func(name string, other Profile) profiles {
		both := maps.Clone(dns)
		both[name] = other
		return both
	}
	narrow := Profile{ARN: "3", Selectors: []fargate.Selector{{Namespace: "kube-system", Labels: map[string]string{"a": "b"}}}}
	for name, c := range map[string]struct {
		running, wanted Compute
		text            string
	}{
		"a tainted profile":      {Compute{Profiles: dns}, Compute{Profiles: profiles{"dns": profile(Unknown, "a", "kube-system")}}, ""},
		"other subnets":          {Compute{Profiles: dns}, Compute{Profiles: profiles{"dns": profile(Unknown, "b", "kube-system")}}, "pods of kube-system"},
		"a renamed profile":      {Compute{Profiles: dns}, Compute{Profiles: profiles{"new": profile(Unknown, "a", "kube-system")}}, "profile dns"},
		"beside a standby":       {Compute{Profiles: dns}, Compute{Profiles: profiles{"dns": profile(Unknown, "b", "kube-system"), "all": profile("3", "b", "kube-*")}}, ""},
		"beside a new standby":   {Compute{Profiles: dns}, Compute{Profiles: profiles{"dns": profile(Unknown, "b", "kube-system"), "all": profile(Unknown, "b", "*")}}, "profile dns"},
		"beside a narrower one":  {Compute{Profiles: dns}, Compute{Profiles: profiles{"narrow": narrow}}, "profile dns"},
		"an unneeded profile":    {Compute{Profiles: withDNS("batch", profile("3", "a", "batch"))}, Compute{Profiles: dns}, ""},
		"a user's profile":       {Compute{Profiles: withDNS("batch", profile("3", "a", "batch"))}, Compute{Profiles: withDNS("batch", profile(Unknown, "b", "batch"))}, "pods of batch"},
		"to nodes at once":       {Compute{Profiles: dns}, Compute{Groups: groups{"small": group(Unknown, "m")}}, "profile dns"},
		"to nodes that run":      {Compute{Profiles: dns, Groups: small}, Compute{Groups: small}, ""},
		"to tainted nodes":       {Compute{Profiles: dns}, Compute{Groups: groups{"gpu": {ARN: "3"}}}, "profile dns"},
		"to Auto Mode at once":   {Compute{Profiles: dns}, Compute{HasAutoNodes: true}, "profile dns"},
		"to a running one":       {Compute{Profiles: dns, HasAutoNodes: true}, Compute{HasAutoNodes: true}, ""},
		"a tainted group":        {Compute{Groups: small}, Compute{Groups: groups{"small": group(Unknown, "m")}}, ""},
		"other instances":        {Compute{Groups: small, Profiles: dns}, Compute{Groups: groups{"small": group(Unknown, "c")}, Profiles: dns}, "change its instance_types"},
		"a renamed group":        {Compute{Groups: small, Profiles: dns}, Compute{Groups: groups{"new": group(Unknown, "m")}, Profiles: dns}, "new is only being created"},
		"the second step":        {Compute{Groups: small}, Compute{Groups: groups{"new": group("3", "c")}}, ""},
		"to Fargate at once":     {Compute{Groups: small}, Compute{Profiles: profiles{"dns": profile(Unknown, "a", "kube-system")}}, "nothing else runs the pods of kube-system"},
		"a group beside Fargate": {Compute{Groups: small, Profiles: dns}, Compute{Profiles: dns}, ""},
	} {
		c.wanted.SystemNamespaces = []string{"kube-system"}
		says(t, name, ComputeChange(c.running, c.wanted, nil), c.text)
		says(t, name+", allowed", ComputeChange(c.running, c.wanted, []string{"node_groups.small", "fargate_profiles.dns", "fargate_profiles.batch"}), "")
	}
}
