package drift

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// convention is a field that a controller owns although a manifest states it too.
type convention struct {
	// matches is given a field whose wanted value, nil if there is none, differs from its live text.
	matches func(object kube.Ref, field string, wanted any, live string) bool
	// alsoByKubectl counts kubectl as a controller, since charts run it in a Job for this.
	alsoByKubectl bool
}

// conventions is the table in the manual's page on drift, but for pull secrets, replicas and aggregated roles.
var conventions = []convention{
	{matches: isClosedWebhook},
	{matches: isInjectedCA, alsoByKubectl: true},
	{matches: isFilledPlaceholder},
	{matches: isNormalForm},
}

// isClosedWebhook tells whether a controller has changed a webhook's failurePolicy from Ignore to Fail, as Istio's does
// once it is up.
func isClosedWebhook(object kube.Ref, field string, wanted any, live string) bool {
	isFailurePolicy := strings.HasSuffix(object.Kind, "WebhookConfiguration") && field == "failurePolicy"
	return isFailurePolicy && wanted == "Ignore" && live == "Fail"
}

func isInjectedCA(_ kube.Ref, field string, wanted any, _ string) bool {
	if field != "caBundle" {
		return false
	}
	text, _ := wanted.(string)
	decoded, _ := base64.StdEncoding.DecodeString(text) // A placeholder need not be base64.
	return !strings.Contains(text+string(decoded), "-----BEGIN")
}

func isFilledPlaceholder(_ kube.Ref, _ string, wanted any, _ string) bool { return wanted == "" }

// isNormalForm is a quantity or a duration that a controller has written back in Go's spelling. For a built-in kind,
// the server does that itself.
func isNormalForm(object kube.Ref, _ string, wanted any, live string) bool {
	if !object.IsCustom() || wanted == nil {
		return false
	}
	text := fmt.Sprint(wanted)
	if duration, err := time.ParseDuration(text); err == nil && duration.String() == live {
		return true
	}
	quantity, err := resource.ParseQuantity(text)
	return err == nil && resource.NewDecimalQuantity(*quantity.AsDec(), quantity.Format).String() == live
}

// KeepControllerFields gives target the values of live that controllers own by convention.
func KeepControllerFields(target, live *kube.Object, before Baseline) {
	k := keeper{ref: kube.RefOf(live), live: live}
	k.keepIn("", "", target.Object, live.Object)
	if k.ref.Kind == "ServiceAccount" && !k.ref.IsCustom() {
		keepPullSecrets(target, live, before)
	}
}

type keeper struct {
	ref  kube.Ref
	live *kube.Object
}

// keepIn walks the wanted and the live content of a field. pointer leads to the live one.
func (k keeper) keepIn(pointer, field string, wanted, live any) {
	switch wanted := wanted.(type) {
	case kube.Fields:
		liveFields, _ := live.(kube.Fields)
		for name, child := range liveFields {
			text, isText := child.(string)
			switch {
			case !isText:
				k.keepIn(Pointer(pointer, name), name, wanted[name], child)
			case wanted[name] != text && k.isControllers(pointer, name, wanted[name], text):
				wanted[name] = text
			}
		}
	case []any:
		liveItems, _ := live.([]any)
		for i, item := range wanted {
			if at := counterpart(field, wanted, i, liveItems); at >= 0 {
				k.keepIn(pointer+"/"+strconv.Itoa(at), field, item, liveItems[at])
			}
		}
	}
}

func (k keeper) isControllers(parent, field string, wanted any, live string) bool {
	at := slices.IndexFunc(conventions, func(c convention) bool { return c.matches(k.ref, field, wanted, live) })
	if at < 0 {
		return false
	}
	by := writersAt(k.live, Pointer(parent, field))
	return by[byController] || by[byHand] && conventions[at].alsoByKubectl
}

const pullSecretsField = "imagePullSecrets"

// keepPullSecrets keeps those that were added to a ServiceAccount. The server has one owner for the whole list, which
// after a change of ours is this provider, so only the baseline tells our former entries from a controller's.
func keepPullSecrets(target, live *kube.Object, before Baseline) {
	wanted, isStated := target.Object[pullSecretsField].([]any)
	existing, _ := live.Object[pullSecretsField].([]any)
	if len(existing) == 0 || !isStated && !before.has(Pointer("", pullSecretsField)) {
		return
	}
	if writersAt(live, Pointer("", pullSecretsField))[byHand] {
		return
	}
	isAmong := func(items []any, item any) bool { return IndexOfKey(pullSecretsField, nameOf(item), items) >= 0 }
	kept := slices.DeleteFunc(slices.Clone(existing), func(item any) bool {
		return !isAmong(wanted, item) && before.has(pullSecretPath(item))
	})
	for _, item := range wanted {
		if !isAmong(kept, item) {
			kept = append(kept, item)
		}
	}
	if len(kept) > 0 {
		target.Object[pullSecretsField] = kept
	}
}

func pullSecretPath(item any) string { return Pointer(Pointer("", pullSecretsField), nameOf(item)) }
