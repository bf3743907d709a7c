package preview

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects"
	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/kubetest"
)

// answering gives one answer to the dry run of every write, and accepts that of every create.
type answering struct {
	*kubetest.Cluster
	answer error
}

func (a answering) Write(_ context.Context, object *kube.Object, _ kube.WriteOptions) (*kube.Object, error) {
	return object, a.answer
}

func (answering) Insert(_ context.Context, object *kube.Object, _ kube.WriteOptions) (*kube.Object, error) {
	return object, nil
}

func (answering) Patch(context.Context, kube.Ref, kube.Fields, kube.WriteOptions) (*kube.Object, error) {
	return nil, errors.ErrUnsupported
}

// configMaps reads entries such as "name=text".
func configMaps(entries string) (all []*kube.Object) {
	for entry := range strings.FieldsSeq(entries) {
		name, text, _ := strings.Cut(entry, "=")
		ref := kube.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "default", Name: name}
		all = append(all, kube.NewObject(ref, kube.Fields{"data": kube.Fields{"text": text}}))
	}
	return all
}

func describe(effects []Effect) string {
	var all []string
	for _, effect := range effects {
		text := fmt.Sprintf("%s %s", effect.Action, effect.Ref.Name)
		if effect.Writes() && effect.After != nil {
			text += "=" + kube.Text(effect.After, "data", "text")
		}
		for note, applies := range map[string]bool{" anew": effect.Recreated, " fails": effect.Fault != nil, " unchecked": effect.Unchecked != nil} {
			if applies {
				text += note
			}
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

func TestPreviewOfAnUpdate(t *testing.T) {
	immutable := apierrors.NewInvalid(schema.GroupKind{}, "a", field.ErrorList{field.Forbidden(field.NewPath("data"), "field is immutable")})
	for name, c := range map[string]struct {
		next     string
		answer   error
		recreate bool

		want string
	}{
		"nothing":               {next: "a=1", want: "keep a"},
		"an edit":               {next: "a=2", want: "update a=2"},
		"a new name":            {next: "b=1", want: "create b=1, delete a"},
		"somebody else's":       {next: "a=1 theirs=1", want: "keep a, foreign theirs fails"},
		"refused":               {next: "a=2", answer: immutable, want: "update a=2 fails"},
		"refused and recreated": {next: "a=2", answer: immutable, recreate: true, want: "create a=2 anew"},
		"a webhook is down":     {next: "a=2", answer: apierrors.NewInternalError(errors.New("failed calling webhook")), want: "update a=2 unchecked"},
	} {
		cluster := kubetest.NewCluster(configMaps("theirs=1")...)
		in := objects.Intent{Holder: ownership.Holder{ID: "us", Origin: "here"}, Want: configMaps("a=1"), RecreateImmutable: c.recreate}
		applied, err := objects.Apply(t.Context(), cluster, in)
		if err != nil {
			t.Fatal(err)
		}
		in.Inventory = applied.Inventory
		in.Before = in.Want
		in.Want = configMaps(c.next)
		effects, err := Of(t.Context(), answering{cluster, c.answer}, in, Options{})
		if got := describe(effects); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func creating(entries string) (effects []Effect) {
	for _, object := range configMaps(entries) {
		effects = append(effects, Effect{Change: objects.ChangeFor(object).Is(objects.Create, "does not exist"), After: object})
	}
	return effects
}

func TestReplacementRecreatesWhatBothHalvesName(t *testing.T) {
	effects := AfterDestroying(Deleting(kube.RefsOf(configMaps("old both"))), creating("both=2 new=2"))
	if got := describe(effects); got != "delete old, create both=2 anew, create new=2" {
		t.Error(got)
	}
	if got := DeletedBy(effects); len(got) != 1 || got[0].Name != "old" {
		t.Error(got)
	}
	kubetest.WantError(t, "protect", RefusalOfLosses(effects, objects.PolicyProtect), "would delete ConfigMap default/old")
	kubetest.WantError(t, "delete", RefusalOfLosses(effects, objects.PolicyDelete), "")
}

func TestDiffSeesNoMarksStatusOrCopyOfTheData(t *testing.T) {
	live := kubetest.Object(t, `{apiVersion: v1, kind: Secret, status: {a: b}, metadata: {name: a, annotations: {
		capt.terraform/owner: us, kubectl.kubernetes.io/last-applied-configuration: secret, team: shop}}}`)
	shown := Edit(live, live).Before
	if !maps.Equal(shown.GetAnnotations(), map[string]string{"team": "shop"}) || shown.Object["status"] != nil {
		t.Fatal(shown)
	}
}
