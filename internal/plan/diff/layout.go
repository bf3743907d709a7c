package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// size is where a change set is cut. Losses and images do not count towards it.
type size struct{ lines, linesOfObject int }

var planSize = size{lines: 200, linesOfObject: 40}

// fewestSharing is the number of objects from which a change that they share is said once.
const fewestSharing = 3

// layOut returns the lines of a change set, with what a reviewer fears first.
func layOut(entries []entry, limit size) []string {
	entries = withSharedChangesOnce(entries, limit)
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.rank(), b.rank()) })
	shown := chooseLines(entries, limit)
	var lines []string
	var omitted []entry
	omittedLines := 0
	for i, e := range entries {
		if shown[i] == 0 {
			omitted = append(omitted, e)
			continue
		}
		all := linesIn(e.fields)
		title := fmt.Sprintf("%s %s %s", e.sign, e.word, e.title)
		if fields := shown[i] - 1; fields < len(all) {
			title += fmt.Sprintf(" (%d of %d lines)", fields, len(all))
			omittedLines += len(all) - fields
		}
		lines = append(lines, title)
		for _, line := range all[:shown[i]-1] {
			lines = append(lines, "    "+line)
		}
	}
	if omittedLines > 0 {
		lines = append(lines, fmt.Sprintf("… cut at %d lines, and at %d for one object: %d lines of fields are not shown", limit.lines, limit.linesOfObject, omittedLines))
	}
	if len(omitted) > 0 {
		lines = append(lines, fmt.Sprintf("… cut at %d lines: %d more objects are not shown (%s)", limit.lines, len(omitted), count(omitted)))
	}
	if omittedLines+len(omitted) > 0 {
		lines = append(lines, "The provider's plan_report has all of it.")
	}
	return lines
}

func (e entry) rank() rank {
	if len(e.fields) == 0 {
		return e.ownRank
	}
	return min(e.ownRank, e.fields[0].rank)
}

// linesUpTo counts an entry's title and the lines of its fields, as far as they have at least a rank.
func (e entry) linesUpTo(least rank) int {
	if e.rank() > least {
		return 0
	}
	lines := 1
	for _, one := range e.fields {
		if one.rank <= least {
			lines += len(one.lines)
		}
	}
	return lines
}

// chooseLines returns how many lines each entry gets, its title among them. Rank by rank, they take one in turn.
func chooseLines(entries []entry, limit size) []int {
	shown := make([]int, len(entries))
	for i, e := range entries {
		shown[i] = e.linesUpTo(image)
	}
	left := limit.lines
	for _, least := range []rank{feared, ordinary} {
		// What is feared leaves a quarter to the rest.
		reserved := 0
		if least == feared {
			reserved = limit.lines / 4
		}
		for hasGrown := true; hasGrown; {
			hasGrown = false
			for i, e := range entries {
				hasRoom := left > reserved && shown[i] <= limit.linesOfObject
				if hasRoom && shown[i] < e.linesUpTo(least) {
					// A title comes with its first field.
					more := min(max(2-shown[i], 1), e.linesUpTo(least)-shown[i])
					shown[i] += more
					left -= more
					hasGrown = true
				}
			}
		}
	}
	return shown
}

// withSharedChangesOnce moves each change that many objects have to an entry of its own. What is feared stays with its
// object, and two hidden values need not be the same.
func withSharedChangesOnce(entries []entry, limit size) (rest []entry) {
	textOf := func(one field) string { return strings.Join(one.lines, "\n") }
	counts := map[string]int{}
	for _, e := range entries {
		for _, one := range e.fields {
			if one.rank == ordinary && !strings.Contains(textOf(one), redact.Hidden) {
				counts[textOf(one)]++
			}
		}
	}
	var shared []entry
	var onlyShared []string
	isSaid := map[string]bool{}
	for _, e := range entries {
		var own []field
		for _, one := range e.fields {
			sharing := counts[textOf(one)]
			if sharing < fewestSharing {
				own = append(own, one)
			} else if !isSaid[textOf(one)] {
				isSaid[textOf(one)] = true
				shared = withField(shared, fmt.Sprintf("%d objects alike", sharing), one)
			}
		}
		e.fields = own
		if e.verb == changing && len(own) == 0 {
			onlyShared = append(onlyShared, e.title)
		} else {
			rest = append(rest, e)
		}
	}
	if len(onlyShared) > 0 {
		last := &shared[len(shared)-1]
		last.fields = append(last.fields, field{rank: ordinary, lines: nameOnlyShared(onlyShared, limit)})
	}
	return append(shared, rest...)
}

// nameOnlyShared names the objects that have no change of their own: all of them, if nothing is cut.
func nameOnlyShared(titles []string, limit size) (lines []string) {
	const few = 5
	if limit == planSize && len(titles) > few {
		return []string{fmt.Sprintf("nothing else changes in %s and %d more", strings.Join(titles[:few], ", "), len(titles)-few)}
	}
	for _, title := range titles {
		lines = append(lines, "nothing else changes in "+title)
	}
	return lines
}

func withField(entries []entry, title string, one field) []entry {
	at := slices.IndexFunc(entries, func(e entry) bool { return e.title == title })
	if at < 0 {
		return append(entries, entry{verb: changing, title: title, ownRank: ordinary, fields: []field{one}})
	}
	entries[at].fields = append(entries[at].fields, one)
	return entries
}
