package engine

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	helmchart "helm.sh/helm/v3/pkg/chart"
	helmkube "helm.sh/helm/v3/pkg/kube"
	helm "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	helmtime "helm.sh/helm/v3/pkg/time"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

var errRefused = errors.New("refused")

// fixedGuard gives the answers that it has, and keeps what it was asked.
type fixedGuard struct {
	labels              map[string]string
	left                []kube.Ref
	err                 error
	pruned, uninstalled []kube.Ref
}

func (g *fixedGuard) Admit(*Revision) (map[string]string, error) { return g.labels, g.err }
func (*fixedGuard) Rendered([]*kube.Object) error                { return nil }
func (*fixedGuard) PrepareHook(*kube.Object) (bool, error)       { return false, nil }
func (*fixedGuard) HookCreated(kube.Ref)                         {}

func (g *fixedGuard) DeleteHooks([]kube.Ref) ([]kube.Ref, error) { return g.left, g.err }
func (g *fixedGuard) Clear([]*kube.Object) ([]kube.Ref, error)   { return g.left, g.err }

func (g *fixedGuard) Prune(earlier, target []kube.Ref) error {
	g.pruned = kube.Without(earlier, target)
	return nil
}

func (g *fixedGuard) Uninstall(refs []kube.Ref) error {
	g.uninstalled = refs
	return g.err
}

func newRecord() *helm.Release {
	return &helm.Release{
		Name: "app", Version: 1, Info: &helm.Info{Status: helm.StatusDeployed}, Chart: &helmchart.Chart{Metadata: &helmchart.Metadata{}},
		Labels: map[string]string{"copied": "a", "users": "b"},
	}
}

// failingDriver fails all reads, and as many updates as it is told.
type failingDriver struct {
	driver.Driver
	failures int
}

func (*failingDriver) Query(map[string]string) ([]*helm.Release, error) { return nil, errRefused }

func (d *failingDriver) Update(string, *helm.Release) error {
	d.failures--
	if d.failures >= 0 {
		return errRefused
	}
	return nil
}

func TestRecordIsWrittenOnlyAsTheGuardAdmitsIt(t *testing.T) {
	guard := &fixedGuard{err: errRefused}
	memory := driver.NewMemory()
	records := &checkedDriver{Driver: memory, guard: guard}
	if err := records.Create("app.v1", newRecord()); !errors.Is(err, errRefused) {
		t.Fatal(err)
	}
	guard.err = nil
	guard.labels = map[string]string{"copied": "", "ours": "c"}
	record := newRecord()
	if err := records.Create("app.v1", record); err != nil || fmt.Sprint(record.Labels) != "map[ours:c users:b]" {
		t.Fatal(err, record.Labels)
	}
}

func TestHistoryThatCannotBeReadIsNotTakenForEmpty(t *testing.T) {
	records := &checkedDriver{Driver: &failingDriver{Driver: driver.NewMemory()}, guard: new(fixedGuard)}
	_, _ = records.Query(nil) // Helm passes over this error.
	if err := records.Create("app.v1", newRecord()); !errors.Is(err, errRefused) {
		t.Fatal(err)
	}
}

func TestRecordThatStaysUnwrittenIsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for failures, fails := range map[int]bool{writeAttempts - 1: false, writeAttempts: true} {
			records := &checkedDriver{Driver: &failingDriver{failures: failures}, unwritten: map[string]error{}}
			_ = records.Update("app.v1", newRecord()) // Helm only logs this error.
			if (records.failure() != nil) != fails {
				t.Errorf("after %d failures: %v", failures, records.failure())
			}
		}
	})
}

func configMaps(names ...string) (list helmkube.ResourceList) {
	mapping := &meta.RESTMapping{GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}}
	for _, name := range names {
		list = append(list, &resource.Info{Mapping: mapping, Name: name, Object: new(kube.Object)})
	}
	return list
}

func TestHelmIsNeverGivenAnythingToDelete(t *testing.T) {
	guard := &fixedGuard{left: refsOf(configMaps("lost"))}
	c := &client{ctx: t.Context(), guard: guard}
	var given string
	_, err := c.update(configMaps("kept", "lost", "dropped"), configMaps("kept", "lost", "new"), false, func(original, target helmkube.ResourceList, _ bool) (*helmkube.Result, error) {
		given = kube.Names(refsOf(original)) + " to " + kube.Names(refsOf(target))
		return new(helmkube.Result), nil
	})
	if err != nil || given != "ConfigMap kept to ConfigMap kept, ConfigMap new" || kube.Names(guard.pruned) != "ConfigMap dropped" {
		t.Fatal(err, given, guard.pruned)
	}
}

func TestUninstallKeepsTheGuardsError(t *testing.T) {
	guard := &fixedGuard{err: errRefused}
	c := &client{guard: guard}
	c.DeleteWithPropagationPolicy(configMaps("first", "last"), "")
	if !errors.Is(c.uninstallErr, errRefused) || kube.Names(guard.uninstalled) != "ConfigMap last, ConfigMap first" {
		t.Fatal(c.uninstallErr, guard.uninstalled)
	}
}

func TestHookThatWasKeptIsNotCreated(t *testing.T) {
	hook := configMaps("hook")
	objectsOf(hook)[0].SetAnnotations(map[string]string{"helm.sh/hook": "pre-install"})
	c := &client{guard: &fixedGuard{left: refsOf(hook)}}
	c.Delete(hook)
	if result, err := c.Create(hook); err != nil || len(result.Created) > 0 {
		t.Fatal(result, err)
	}
}

func TestRunningHookCountsAsActivity(t *testing.T) {
	record := newRecord()
	started := helmtime.Unix(200, 0)
	record.Info.LastDeployed = helmtime.Unix(100, 0)
	record.Hooks = []*helm.Hook{{LastRun: helm.HookExecution{StartedAt: started}}}
	if got := revisionOf(record).LastActivity; !got.Equal(started.Time) {
		t.Fatal(got)
	}
}

func TestLastGoodRevision(t *testing.T) {
	history := History{{Number: 1, Status: Superseded}, {Number: 2, Status: Failed}, {Number: 3, Status: "pending-upgrade"}}
	if history.LastGood().Number != 1 || history[1:].LastGood() != nil || !history.Last().Status.IsUnderWay() {
		t.Fatal(history.LastGood())
	}
}

func TestShowOnly(t *testing.T) {
	documents := []string{"# Source: app/templates/a.yaml\na: 1", "# Source: app/templates/b.yaml\nb: 1"}
	rendered, err := TemplateOptions{ShowOnly: []string{`templates\a*`}}.arrange(documents)
	if err != nil || rendered.Manifest != "---\n"+documents[0]+"\n" {
		t.Fatal(rendered, err)
	}
	if _, err := (TemplateOptions{ShowOnly: []string{"templates/c.yaml"}}).arrange(documents); !input.IsInvalid(err) {
		t.Fatal(err)
	}
}
