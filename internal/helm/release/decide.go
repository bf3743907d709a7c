package release

import (
	"fmt"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
)

// action is the next step for a release.
type action string

const (
	install action = "install"
	upgrade action = "upgrade"
	// compare keeps a deployed revision if it is what is wanted, and otherwise upgrades.
	compare action = "compare"
	// wait is for an operation that somebody has under way, and abort for one that has gone stale.
	wait   action = "wait"
	abort  action = "abort"
	refuse action = "refuse"

	uninstall action = "uninstall"
	// unmark leaves the release running and drops our mark. leave does not touch it.
	unmark action = "release"
	leave  action = "leave"
)

type decision struct {
	action action
	reason string
	// mark is what the release is to carry.
	mark mark
	// warn means that the user should hear of the reason.
	warn bool
}

// decide gives the next step of an apply. It does no I/O.
func decide(history engine.History, spec Spec, now time.Time) decision {
	latest := history.Last()
	if latest == nil || latest.Status == engine.Uninstalled {
		return decision{action: install, reason: "is not installed", mark: mark{id: spec.Holder.ID, origin: spec.Holder.Origin}}
	}
	stale := now.Sub(latest.LastActivity) >= objects.StaleAfter(spec.Timeout)
	ours, allowed := markFor(history, spec, stale)
	next := decision{reason: fmt.Sprintf("revision %d is %s", latest.Number, latest.Status), mark: ours}
	switch {
	case !allowed:
		return decision{action: refuse, reason: refusal(holderOf(history), spec)}
	case latest.Status.IsUnderWay() && !stale:
		next.action = wait
	case latest.Status.IsUnderWay():
		next.action = abort
	case latest.Status == engine.Deployed:
		next.action = compare
	case latest.Status == engine.Failed && history.LastGood() == nil:
		next.action = install
	default:
		next.action = upgrade
	}
	return next
}

// keptValues returns those from which write-only values are kept. They are the last apply's, which a failed upgrade or
// somebody's rollback has not changed.
func keptValues(history engine.History, applied RevisionID) input.Values {
	for _, revision := range history {
		if idOf(revision) == applied {
			return revision.Values
		}
	}
	if good := history.LastGood(); good != nil {
		return good.Values
	}
	return nil
}

// markFor returns the mark under which the holder may work on an existing release.
func markFor(history engine.History, spec Spec, stale bool) (ours mark, allowed bool) {
	holder := spec.Holder
	theirs := holderOf(history)
	latest := history.Last()
	ours = mark{id: holder.ID, origin: holder.Origin, adopted: theirs.adopted}
	neverRan := history.LastGood() == nil
	isFailedAndUnmarked := theirs.id == "" && latest.Status == engine.Failed
	switch sameOrigin := objects.IsOfSameState(holder, spec.Peers, theirs.id, theirs.origin); {
	case holder.Is(theirs.id):
		ours.from = theirs.from
	case spec.Peers.Keeps(theirs.id, Ref(holder.Installation)):
		return ours, false
	case holder.Unfinished && sameOrigin:
		ours.from = theirs.id
	case sameOrigin && holder.Is(theirs.from):
		// The create that took it never reached this state.
	case holder.Unfinished && theirs.id == LegacyID:
		ours.from = LegacyID
		ours.adopted = !neverRan
	case spec.Adopt, spec.Replace && holder.Unfinished && isFailedAndUnmarked:
		ours.adopted = true
	default:
		// An install that is under way is waited for, and decided on when it has ended or gone stale.
		isUnfinishedCreate := theirs.id != "" && neverRan
		mayBeGivenUp := stale || latest.Status.IsUnderWay()
		return ours, holder.Unfinished && isUnfinishedCreate && mayBeGivenUp
	}
	return ours, true
}

func refusal(theirs mark, spec Spec) string {
	const takeBack = "; remove this resource, or to take the release, switch upgrade_install on (if it is on, off first)"
	name := spec.Holder.Installation
	switch {
	case spec.Peers.Keeps(theirs.id, Ref(name)):
		return fmt.Sprintf("it is also named by another resource of this configuration (%s); name it in only one", theirs)
	case !spec.Holder.Unfinished:
		return takenOver(theirs) + takeBack
	case theirs.id == "":
		return fmt.Sprintf("a release of this name exists and was not installed by this provider; import it or set upgrade_install = true\n"+
			"To import it: terraform import <this resource's address> %s", name)
	}
	return fmt.Sprintf("a release of this name already belongs to another resource (%s); remove it there, import it or set upgrade_install = true\n"+
		"To import it: terraform import <this resource's address> %s%s", theirs, name, objects.OwnerHint(spec.Holder, theirs.origin))
}

func takenOver(theirs mark) string {
	if theirs.id == "" {
		return "the release that has this name now was not installed by this provider"
	}
	return fmt.Sprintf("the release now belongs to another resource (%s)", theirs)
}

// decideRemoval gives what a destroy does. It does no I/O.
func decideRemoval(history engine.History, spec Spec) decision {
	holder := spec.Holder
	theirs := holderOf(history)
	sameOrigin := holder.SharesOrigin(theirs.origin)
	isOurFailedCreate := sameOrigin && history.LastGood() == nil && !spec.Peers.IsApplying(theirs.id)
	inherited := holder.Unfinished && isOurFailedCreate
	imported := spec.Inventory.Imported && theirs.id == ""
	isOurs := holder.Is(theirs.id) || inherited || imported
	switch {
	case len(history) > 0 && !isOurs:
		return decision{action: leave, reason: "nothing was deleted: " + takenOver(theirs), warn: !sameOrigin && history.Last().Status != engine.Uninstalled}
	case holder.Unfinished && theirs.adopted:
		return decision{action: unmark, reason: "left running, since the create that adopted it never finished", mark: theirs, warn: true}
	case spec.Policy == objects.PolicyProtect:
		return decision{action: refuse, reason: "is protected"}
	}
	return decision{action: uninstall, reason: "is no longer wanted"}
}
