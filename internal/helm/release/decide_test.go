package release

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/capt-project/terraform-provider-capt/internal/helm/engine"
	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/plan/claims"
)

var marks = map[string]mark{
	"us": {id: "us", origin: "here"}, "adopted": {id: "us", origin: "here", adopted: true}, "them": {id: "them", origin: "there"},
	"sibling": {id: "sibling", origin: "here"}, "successor": {id: "successor", origin: "here", from: "us"},
}

// historyOf reads revisions such as "deployed:us". After the colon stands a mark, "legacy", a ~ and a mark that Helm
// has copied, or "anew" for the start of another install.
func historyOf(text string, active time.Time) (history engine.History) {
	var installed time.Time
	for i, entry := range strings.Fields(text) {
		status, holder, _ := strings.Cut(entry, ":")
		labels := map[string]string{}
		switch name, copied := strings.CutPrefix(holder, "~"); {
		case holder == "anew":
			installed = installed.Add(time.Hour)
		case holder == "legacy":
			labels[fingerprintLabel] = "any"
		case copied:
			maps.Copy(labels, marks[name].labels(99))
		case holder != "":
			maps.Copy(labels, marks[name].labels(i+1))
		}
		history = append(history, &engine.Revision{Number: i + 1, Status: engine.Status(status), Labels: labels, FirstDeployed: installed, LastActivity: active})
	}
	return history
}

func specOf(t *testing.T, flags string) Spec {
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	run := claims.NewRun()
	spec := Spec{
		Holder: ownership.Holder{ID: "us", Origin: "here", Legacy: LegacyID, Unfinished: has("create")}, Peers: run.Peers(),
		Adopt: has("adopt"), Replace: has("replace"), Inventory: objects.Inventory{Imported: has("imported")},
	}
	if has("protect") {
		spec.Policy = objects.PolicyProtect
	}
	wants := []claims.Want{{Name: claims.NameOf(Ref(spec.Holder.Installation))}}
	if has("sibling-runs") {
		run.StartApplying("sibling", wants)
	}
	return spec
}

func TestDecide(t *testing.T) {
	now := time.Now()
	for _, c := range []struct {
		history, flags string
		want           action
	}{
		{"", "create", install},
		{"uninstalled:them", "create", install},
		{"failed:us failed:us", "create", install},
		{"deployed:us failed:us", "", upgrade},
		{"superseded:us deployed:us", "", compare},
		{"pending-install:us", "create", wait},
		{"deployed:us pending-rollback:~us", "stale", abort},
		{"uninstalling:us", "stale", abort},

		{"deployed", "create", refuse},
		{"deployed", "create adopt", compare},
		{"deployed", "create replace", refuse},
		{"failed", "create replace", install},
		{"pending-install", "create stale", refuse},
		{"deployed:legacy", "create", compare},
		{"deployed:legacy", "", compare},

		{"deployed:them", "create", refuse},
		{"deployed:them", "create adopt", compare},
		{"deployed:them", "", refuse},
		{"pending-install:them", "create", wait},
		{"pending-install:them", "create stale", abort},
		{"failed:them", "create", refuse},
		{"failed:them", "create stale", install},
		{"failed:them", "stale", refuse},
		{"deployed:them failed:them", "create stale", refuse},
		{"deployed:sibling", "create", compare},
		{"deployed:sibling", "create adopt sibling-runs", refuse},
		{"deployed:sibling", "", refuse},
		{"deployed:successor", "", compare},

		{"superseded:us deployed", "", compare},
		{"superseded:them superseded:us deployed:~them", "", compare},
		{"superseded:legacy superseded:them deployed:legacy", "", refuse},
		{"deployed:~us", "", compare},
		{"superseded:us deployed:anew", "", refuse},
	} {
		active := now
		if strings.Contains(c.flags, "stale") {
			active = now.Add(-time.Hour)
		}
		if got := decide(historyOf(c.history, active), specOf(t, c.flags), now); got.action != c.want || got.reason == "" {
			t.Errorf("%+v gave %+v", c, got)
		}
	}
}

func TestDecideRemoval(t *testing.T) {
	for _, c := range []struct {
		history, flags string
		want           action
	}{
		{"", "", uninstall},
		{"deployed:us", "", uninstall},
		{"deployed:legacy", "", uninstall},
		{"deployed:adopted", "", uninstall},
		{"deployed", "imported", uninstall},
		{"failed:us", "create", uninstall},
		{"failed:sibling", "create", uninstall},
		{"failed:sibling", "create sibling-runs", leave},
		{"deployed failed:adopted", "create", unmark},
		{"deployed:legacy", "create", leave},
		{"deployed", "", leave},
		{"deployed:them", "imported", leave},
		{"deployed:successor", "", leave},
		{"deployed:us", "protect", refuse},
		{"deployed:successor", "protect", leave},
	} {
		if got := decideRemoval(historyOf(c.history, time.Time{}), specOf(t, c.flags)); got.action != c.want || got.reason == "" {
			t.Errorf("%+v gave %+v", c, got)
		}
	}
}

func TestWriteOnlyValuesAreKeptFromTheLastApply(t *testing.T) {
	for _, c := range []struct {
		history       string
		applied, want int
	}{
		{"superseded deployed", 2, 2},
		{"superseded superseded deployed", 2, 2},
		{"deployed failed", 9, 1},
	} {
		history := historyOf(c.history, time.Time{})
		for _, revision := range history {
			revision.Values = input.Values{"of": revision.Number}
		}
		if got := keptValues(history, idOf(&engine.Revision{Number: c.applied})); got["of"] != c.want {
			t.Errorf("%+v gave %v", c, got)
		}
	}
}
