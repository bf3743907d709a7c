package claims

import (
	"fmt"
	"strconv"
	"strings"
)

// AllowRecreate is the environment variable that lets a move go ahead as a delete and a create.
const AllowRecreate = "CAPT_ALLOW_RECREATE"

// Departure is what becomes of a resource that gives things up.
type Departure int

const (
	// Stays is an update that drops some of them.
	Stays Departure = iota
	// Replaced is a resource that gets another name, or another cluster.
	Replaced
	// Destroyed is one that has left the configuration.
	Destroyed
)

// WayOut is what the advice for a move depends on.
type WayOut struct {
	Departure Departure
	// HasHandOver means that the giver's type has `hand_over`, and Entries is what that must list.
	HasHandOver bool
	Entries     []string
	IsRelease   bool
	// ForReceiver is a line that the receiver needs too, or "".
	ForReceiver string
}

// A provider is never told an address.
const (
	ifRenamed = "If the resource was renamed, add:\n  moved {\n    from = <its old address>\n    to   = <its new address>\n  }\n"
	ifShifted = "If instances have shifted under count, use for_each, with a moved block for each instance.\n"
	ifMerged  = "If it is merged into another resource, put in its place a removed block with destroy = false, " +
		"or apply deletion_policy = \"abandon\" to it first.\n"
	toRecreate = "To have it deleted and created again, or to finish a replacement that failed, set " + AllowRecreate + "=true."
)

// Explain returns the message for things that one resource deletes and another wants. Its first line has the likeliest
// way out, since a Workspace shows no other.
func (w WayOut) Explain(titles []string, isUnsure bool) string {
	const mostNamed = 3
	things := strings.Join(titles[:min(len(titles), mostNamed)], ", ")
	if len(titles) > mostNamed {
		things += fmt.Sprintf(" and %d more", len(titles)-mostNamed)
	}
	if isUnsure {
		return fmt.Sprintf("another resource wants %s, which a resource whose input is not known yet may delete; %s", things, w.forStayingGiver())
	}
	fault := fmt.Sprintf("one resource of this plan would delete %s, which another wants; ", things)
	switch w.Departure {
	case Stays:
		return fault + w.forStayingGiver() + "\n" + ifShifted + toRecreate
	case Replaced:
		return fault + "say with a moved block where it goes\n" + ifShifted + ifRenamed + toRecreate
	}
	return fault + "if that is a rename, add a moved block\n" + ifRenamed + ifShifted + ifMerged + toRecreate
}

func (w WayOut) forStayingGiver() string {
	if !w.HasHandOver {
		return `to move it, give the resource that has it now deletion_policy = "abandon"`
	}
	quoted := make([]string, len(w.Entries))
	for i, entry := range w.Entries {
		quoted[i] = strconv.Quote(entry)
	}
	advice := fmt.Sprintf("to move it, give the resource that has it now hand_over = [%s]", strings.Join(quoted, ", "))
	if w.ForReceiver != "" {
		advice += ", and the other " + w.ForReceiver
	}
	return advice
}
