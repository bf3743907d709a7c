package diff

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
	"github.com/capt-project/terraform-provider-capt/internal/objects/preview"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Mode is a `plan_diff`.
type Mode string

// The modes.
const (
	Safe Mode = "safe"
	Full Mode = "full"
	Off  Mode = "off"
)

// What stands in for a value. That of a secret is redact.Hidden.
const (
	notShown = "(hidden)"
	unstable = "(differs on every render)"
)

// leaf is a scalar, or a line of one, with the nearest key above it.
type leaf struct{ field, text string }

// Leaves counts the values in objects, wherever in them they stand. Two renders can so be compared even where their
// objects have other names.
type Leaves map[leaf]int

// LeavesOf counts the values in objects, or with a path, only those below it.
func LeavesOf(all []*kube.Object, path ...string) Leaves {
	leaves := Leaves{}
	for _, object := range all {
		object = object.DeepCopy()
		kube.FoldStringData(object)
		var value any = object.Object
		field := ""
		for _, field = range path {
			fields, _ := value.(kube.Fields)
			value = fields[field]
		}
		eachScalar(field, value, func(field string, scalar any) {
			for line := range strings.SplitSeq(fmt.Sprint(scalar), "\n") {
				leaves[leaf{field, line}]++
			}
		})
	}
	return leaves
}

func eachScalar(field string, value any, visit func(field string, scalar any)) {
	switch value := value.(type) {
	case kube.Fields:
		// The key of a map or a list counts too.
		visit(field, nil)
		for key, child := range value {
			eachScalar(key, child, visit)
		}
	case []any:
		visit(field, nil)
		for _, item := range value {
			eachScalar(field, item, visit)
		}
	default:
		visit(field, value)
	}
}

// Without returns the values that l has more often than other.
func (l Leaves) Without(other Leaves) Leaves {
	rest := Leaves{}
	for value, count := range l {
		if count > other[value] {
			rest[value] = count - other[value]
		}
	}
	return rest
}

// With returns the values of both.
func (l Leaves) With(other Leaves) Leaves {
	both := Leaves{}
	for _, leaves := range []Leaves{l, other} {
		for value, count := range leaves {
			both[value] += count
		}
	}
	return both
}

// Redaction decides which values a diff shows. Its zero value shows only booleans and short numbers.
type Redaction struct {
	// Public values are shown, unless they are Private too. ShowsRest decides about those that are neither.
	Public, Private Leaves
	ShowsRest       bool
	// OfSecrets are made from what is declared sensitive, and so are hidden even if their shape is harmless.
	OfSecrets Leaves
	// ShowsNames lets the items of a list go by their names, whatever else is hidden.
	ShowsNames bool
	// Unstable values differ on every render.
	Unstable Leaves
	// Secrets show nowhere, not even in a name. Contents, those of Secrets, show in no value, and Suspects in no key.
	Secrets, Contents, Suspects redact.Secrets
}

// OfPublicText returns the redaction for objects whose text is no secret. A live value is shown only if that text has
// put it there.
func OfPublicText(effects []preview.Effect) Redaction {
	var public []*kube.Object
	madeOfText := Leaves{}
	for _, effect := range effects {
		if effect.Before == nil || effect.After == nil {
			continue
		}
		public = append(public, effect.Wanted())
		for _, value := range effect.Applied {
			public = append(public, &kube.Object{Object: value})
		}
		// The server may store the text in another form.
		maps.Copy(madeOfText, LeavesOf([]*kube.Object{effect.After}).Without(LeavesOf([]*kube.Object{effect.Before})))
	}
	return Redaction{Public: LeavesOf(public).With(madeOfText), ShowsNames: true}
}

// viewer applies a Redaction.
type viewer struct {
	Redaction
	isSecret, publicKeys    map[string]bool
	inValues, inKeys, inAll redact.Hider
	// hasHidden means that a value was hidden which is not known to be a secret.
	hasHidden bool
}

func newViewer(redaction Redaction) *viewer {
	secrets := slices.Concat(redaction.Secrets, redaction.Contents)
	v := &viewer{
		Redaction: redaction, isSecret: map[string]bool{}, publicKeys: map[string]bool{},
		inValues: secrets.Hider(), inKeys: redaction.Suspects.Hider(), inAll: redaction.Secrets.Hider(),
	}
	for _, secret := range secrets {
		v.isSecret[secret] = secret != ""
	}
	for public := range redaction.Public {
		v.publicKeys[public.field] = true
	}
	return v
}

func (v *viewer) isUnstable(at place, value any) bool {
	return v.Unstable[leaf{at.field, fmt.Sprint(value)}] > 0
}

func (v *viewer) holdsSecret(text string) bool {
	return v.isSecret[text] || v.inValues.Hide(text) != text
}

func (v *viewer) allows(field, text string) bool {
	return v.Private[leaf{field, text}] == 0 && (v.ShowsRest || v.Public[leaf{field, text}] > 0)
}

func (v *viewer) allowsByShape(at place, text string) bool {
	isOfContainer := slices.ContainsFunc(at.keys, func(key string) bool { return strings.HasSuffix(strings.ToLower(key), "containers") })
	looksLikeImage := redact.IsImage(text) && (isOfContainer || strings.Contains(text, "/"))
	isImage := at.field == "image" && looksLikeImage
	return (isImage || redact.HasHarmlessShape(text)) && v.OfSecrets[leaf{at.field, text}] == 0
}

// longestValue is the number of characters at which a value is cut.
const longestValue = 120

func (v *viewer) show(at place, value any) string {
	text := fmt.Sprint(value)
	_, isFlag := value.(bool)
	_, isText := value.(string)
	switch _, isEmptyMap := value.(kube.Fields); {
	case isEmptyMap:
		return "{}"
	case v.isUnstable(at, value):
		return unstable
	case at.inSecret, !isFlag && v.holdsSecret(text), redact.MayBeSecret(value) && at.callsSecret(text):
		return redact.Hidden
	case redact.MayBeSecret(value) && !v.allows(at.field, text) && !v.allowsByShape(at, text):
		v.hasHidden = true
		return notShown
	case !isText:
		return text
	}
	if characters := []rune(text); len(characters) > longestValue && at.field != "image" {
		return fmt.Sprintf("%q… (%d characters)", string(characters[:longestValue]), len(characters))
	}
	return strconv.Quote(text)
}

// showsName tells whether a list's item may go by its name.
func (v *viewer) showsName(name string) bool {
	return !v.holdsSecret(name) && (v.ShowsNames || v.allows("name", name))
}

// key returns a map's key as it may be shown.
func (v *viewer) key(key string) string {
	key = v.inAll.Hide(key)
	if v.publicKeys[key] {
		return key
	}
	return v.inKeys.Hide(key)
}
