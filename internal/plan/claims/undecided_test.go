package claims

import (
	"fmt"
	"testing"
)

func TestUndecidedInstanceGoesOnlyAfterEveryCreateThatCouldWantIt(t *testing.T) {
	unknown := Name{"Namespace", AnyPart}
	var plan, apply Replacements[string]
	plan.PlanCreate(Name{"Namespace", "unrelated"}, false)
	plan.PlanCreate(Name{"ConfigMap", "unrelated"}, false)
	for _, old := range []string{"same", "old"} {
		word, _ := plan.PlanCreate(unknown, true)
		apply.Wait(word, old)
	}
	for _, step := range []struct{ kind, name, result string }{
		{"Namespace", "new", "[] []"}, {"ConfigMap", "other", "[] []"}, {"Namespace", "unrelated", "[] []"}, {"Namespace", "same", "[same] [old]"},
	} {
		wanted, unwanted := apply.StartCreate(Name{step.kind, step.name}, func(old string) bool { return old == step.name })
		if got := fmt.Sprint(wanted, unwanted); got != step.result {
			t.Errorf("the create of %s %s: %s", step.kind, step.name, got)
		}
	}
}

func TestCreateThatWasNotCountedIsNamed(t *testing.T) {
	unknown := Name{"Namespace", AnyPart}
	var plan Replacements[string]
	plan.Guard(unknown, "shop")
	for _, c := range []struct {
		name        Name
		isUndecided bool
		endangered  string
	}{{Name{"Namespace", "new"}, false, "shop"}, {unknown, false, "shop"}, {unknown, true, ""}, {Name{"ConfigMap", "new"}, false, ""}} {
		if _, endangered := plan.PlanCreate(c.name, c.isUndecided); endangered != c.endangered {
			t.Errorf("%+v: %q", c, endangered)
		}
	}
}
