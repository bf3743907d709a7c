package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// manualPage has the table of intended differences, which is the only list of them.
const manualPage = "templates/resources/helm_release_safe.md.tmpl"

// The words of that table for what our cluster has.
const (
	onlyHere  = "present"
	onlyThere = "absent"
	kept      = "kept"
	changed   = "changed"
)

type difference struct {
	object, kind string
	isHook       bool
	// field is "" if one cluster lacks the object.
	field      string
	here       string
	ours, peer string
}

func (d difference) String() string {
	if d.field == "" {
		return d.object + " is " + d.here + " here"
	}
	return fmt.Sprintf("%s %s is %.80q here (%s), and %.80q with the peer", d.object, d.field, d.ours, d.here, d.peer)
}

// differences compares our cluster, which was before at the last step, with the peer's.
func differences(before, ours, peer snapshot) (found []difference) {
	for _, name := range keysOfBoth(ours, peer) {
		here := ours[name]
		there := peer[name]
		d := difference{object: name, kind: cmp.Or(here.kind, there.kind), isHook: here.isHook || there.isHook}
		if here.fields == nil || there.fields == nil {
			d.here = onlyHere
			if here.fields == nil {
				d.here = onlyThere
			}
			found = append(found, d)
			continue
		}
		for _, field := range keysOfBoth(here.fields, there.fields) {
			d.field = field
			d.ours = here.fields[field]
			d.peer = there.fields[field]
			d.here = changed
			if d.ours == before[name].fields[field] {
				d.here = kept
			}
			if d.ours != d.peer {
				found = append(found, d)
			}
		}
	}
	return found
}

func keysOfBoth[V any](one, other map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(one)), maps.Keys(other))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// intendedDifference is a row of the manual's table.
type intendedDifference struct {
	kind, field *regexp.Regexp
	here        string
}

var intendedRow = regexp.MustCompile("(?m)^\\| `([^`]+)` \\| (?:`([^`]+)` )?\\| ((?:present|absent|kept|changed)[a-z ]*) \\|")

func readIntended(manual string) (rows []intendedDifference) {
	glob := func(pattern string) *regexp.Regexp {
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".+") + "$")
	}
	for _, row := range intendedRow.FindAllStringSubmatch(manual, -1) {
		rows = append(rows, intendedDifference{kind: glob(row[1]), field: glob(row[2]), here: row[3]})
	}
	return rows
}

func (d difference) isAmong(intended []intendedDifference) bool {
	return slices.ContainsFunc(intended, func(row intendedDifference) bool {
		isOfKind := row.kind.MatchString(d.kind) || d.isHook && row.kind.MatchString("hook")
		return isOfKind && row.field.MatchString(d.field) && strings.Contains(row.here, d.here)
	})
}
