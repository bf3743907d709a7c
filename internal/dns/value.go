package dns

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	miekg "github.com/miekg/dns"
	"golang.org/x/net/idna"
)

// Types are the record types that can be managed.
var Types = []string{"A", "AAAA", "CNAME", "TXT", "MX", "NS", "SRV", "CAA", "PTR", "HTTPS", "SVCB"}

const (
	maxNameLength = 253
	// maxTextBytes leaves room for the rest of a DNS message.
	maxTextBytes = 32000
)

var (
	international = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.Transitional(false))
	label         = regexp.MustCompile(`^[a-z0-9_/-]{1,63}$`)
	authorization = regexp.MustCompile(`^(\d+)\s+([A-Za-z0-9]{1,15})\s+(?:"([ !#-\[\]-~]*)"|([!#-\[\]-~]+))$`)
)

// CanonicalName returns a name in lower case and Punycode, without a trailing dot.
func CanonicalName(name string) (string, error) {
	ascii, err := international.ToASCII(strings.Replace(strings.TrimSpace(name), `\052`, "*", 1))
	if err != nil {
		return "", fmt.Errorf("%q is not a DNS name: %w", name, err)
	}
	ascii = strings.TrimSuffix(ascii, ".")
	if len(ascii) > maxNameLength {
		return "", fmt.Errorf("the name is longer than the %d characters that DNS allows; shorten it", maxNameLength)
	}
	for i, part := range strings.Split(ascii, ".") {
		if !label.MatchString(part) && (i > 0 || part != "*") {
			return "", fmt.Errorf("%q is not a DNS name; each label needs 1 to 63 letters, digits, '-' or '_', and only the first may be '*'", name)
		}
	}
	return ascii, nil
}

// CanonicalValue returns the one spelling of a value: zone-file form with absolute names, or for TXT the plain text.
func CanonicalValue(recordType, value string) (string, error) {
	if recordType == "TXT" {
		if len(value) > maxTextBytes {
			return "", fmt.Errorf("a text is longer than the limit of %d bytes; shorten it", maxTextBytes)
		}
		return value, nil
	}
	value = strings.TrimSpace(value)
	switch recordType {
	case "A", "AAAA":
		address, err := netip.ParseAddr(value)
		if err != nil || address.Zone() != "" || address.Is4() != (recordType == "A") {
			return "", fmt.Errorf("%q is not %s", value, map[string]string{
				"A": "an IPv4 address such as 192.0.2.1", "AAAA": "an IPv6 address such as 2001:db8::1",
			}[recordType])
		}
		return address.String(), nil
	case "MX":
		return numbersAndHost(value, 1, "10 mail.example.com")
	case "SRV":
		return numbersAndHost(value, 3, "10 5 443 host.example.com")
	case "CAA":
		return canonicalCAA(value)
	case "HTTPS", "SVCB":
		return canonicalBinding(value)
	}
	return numbersAndHost(value, 0, "host.example.com")
}

func numbersAndHost(value string, numbers int, example string) (string, error) {
	fields := strings.Fields(value)
	if len(fields) != numbers+1 {
		return "", fmt.Errorf("%q is not of the form %q", value, example)
	}
	for i, field := range fields[:numbers] {
		number, err := strconv.ParseUint(field, 10, 16)
		if err != nil {
			return "", fmt.Errorf("in %q, %q is not a number from 0 to 65535", value, field)
		}
		fields[i] = strconv.FormatUint(number, 10)
	}
	// In MX and SRV, the root means "no such service".
	if numbers > 0 && fields[numbers] == "." {
		return strings.Join(fields, " "), nil
	}
	host, err := CanonicalName(fields[numbers])
	if err != nil {
		return "", err
	}
	if _, err := netip.ParseAddr(host); err == nil {
		return "", fmt.Errorf("%q is an address where a host name belongs; use type A or AAAA for it", host)
	}
	fields[numbers] = host + "."
	return strings.Join(fields, " "), nil
}

// canonicalBinding spells an HTTPS or SVCB value with its parameters in order and in quotes.
func canonicalBinding(value string) (string, error) {
	malformed := fmt.Errorf(`%q is not of the form 1 . alpn="h2,h3" port="443"`, value)
	fields := strings.Fields(value)
	if len(fields) < 2 || strings.ContainsAny(value, "\n;()") {
		return "", malformed
	}
	head, err := numbersAndHost(fields[0]+" "+fields[1], 1, "1 host.example.com")
	if err != nil {
		return "", err
	}
	record, err := miekg.NewRR(". SVCB " + head + " " + strings.Join(fields[2:], " "))
	binding, isBinding := record.(*miekg.SVCB)
	if err != nil || !isBinding {
		return "", malformed
	}
	// Packing checks the parameters, and unpacking gives them in order.
	wire := make([]byte, miekg.Len(binding)+1)
	length, err := miekg.PackRR(binding, wire, 0, nil, false)
	if err == nil {
		record, _, err = miekg.UnpackRR(wire[:length], 0)
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", malformed, err)
	}
	canonical := strings.TrimPrefix(record.String(), record.Header().String())
	return strings.Replace(canonical, `no-default-alpn=""`, "no-default-alpn", 1), nil
}

func canonicalCAA(value string) (string, error) {
	match := authorization.FindStringSubmatch(value)
	if match == nil {
		return "", fmt.Errorf(`%q is not of the form 0 issue "ca.example.com"`, value)
	}
	flags, err := strconv.ParseUint(match[1], 10, 8)
	if err != nil {
		return "", fmt.Errorf("in %q, the flags are not a number from 0 to 255", value)
	}
	return fmt.Sprintf(`%d %s "%s"`, flags, strings.ToLower(match[2]), match[3]+match[4]), nil
}

// Add appends a value that a back end holds. One that this package would refuse is kept as it is.
func (s *Set) Add(value, raw string) {
	if canonical, err := CanonicalValue(s.Type, value); err == nil {
		value = canonical
	}
	s.Values = append(s.Values, value)
	s.Raw = append(s.Raw, raw)
}

// Alias is a Route 53 alias target. In a Set it is the only value, so that it is owned and compared like any other.
type Alias struct {
	Name                 string `tfsdk:"name"`
	ZoneID               string `tfsdk:"zone_id"`
	EvaluateTargetHealth bool   `tfsdk:"evaluate_target_health"`
}

const aliasForm = "alias %s zone %s health %t"

var zoneID = regexp.MustCompile(`^[A-Za-z0-9]+$`)

// Value returns the alias as a set's value.
func (a Alias) Value() (string, error) {
	name, err := CanonicalName(a.Name)
	if err == nil && !zoneID.MatchString(a.ZoneID) {
		err = errors.New("zone_id is not the id of a hosted zone; use the one that the load balancer or distribution exports")
	}
	return fmt.Sprintf(aliasForm, name, a.ZoneID, a.EvaluateTargetHealth), err
}

// Alias returns the set's alias target, or nil.
func (s Set) Alias() *Alias {
	var alias Alias
	if len(s.Values) != 1 || s.Type == "TXT" {
		return nil
	}
	if _, err := fmt.Sscanf(s.Values[0], aliasForm, &alias.Name, &alias.ZoneID, &alias.EvaluateTargetHealth); err != nil {
		return nil
	}
	return &alias
}
