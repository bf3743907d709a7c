package chart

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Cloak returns a copy of values with secrets hidden, and those secrets. Terraform does not tell a provider which
// inputs are sensitive, so beyond those that are declared these count too: values under a key such as "password",
// and values that the chart put in a Secret.
func (v Values) Cloak(values input.Values, inSecrets veil.Secrets) (input.Values, veil.Secrets) {
	c := cloaker{inSecrets: inSecrets}
	marked := AsStored(v.secretFiles())
	c.found = Strings(marked)
	for _, setting := range slices.Concat(v.Sensitive, v.WriteOnly) {
		c.found = append(c.found, setting.Value)
		_ = setting.applyTo(marked)
	}
	cloaked, _ := c.walk("", AsStored(values), marked).(input.Values)
	return cloaked, c.found
}

type cloaker struct{ inSecrets, found veil.Secrets }

func (c *cloaker) walk(key string, value, marked any) any {
	switch value := value.(type) {
	case input.Values:
		markedBranch, _ := marked.(input.Values)
		for childKey, child := range value {
			value[childKey] = c.walk(childKey, child, markedBranch[childKey])
		}
		return value
	case []any:
		markedItems, _ := marked.([]any)
		markedItems = append(markedItems, make([]any, len(value))...)
		for i, item := range value {
			value[i] = c.walk(key, item, markedItems[i])
		}
		return value
	case string:
		if marked != nil || value != "" && (veil.IsSecretKey(key) || c.isInSecret(value)) {
			c.found = append(c.found, value)
			return veil.Hidden
		}
	case float64:
		inSecret := veil.MayBeSecret(value) && slices.ContainsFunc(spellingsOf(value), c.isInSecret)
		if marked != nil || inSecret || veil.IsSecretKey(key) {
			c.found = append(c.found, spellingsOf(value)...)
		}
		if inSecret {
			return veil.Hidden
		}
	}
	if marked != nil {
		return veil.Hidden
	}
	return value
}

// spellingsOf includes that of a template, which prints a large number with an exponent.
func spellingsOf(scalar any) []string { return append(leavesOf(scalar), fmt.Sprint(scalar)) }

// shortestEmbedded is the length from which a value counts as secret wherever a Secret contains it. A shorter one
// must be a word of its own there.
const shortestEmbedded = 8

func (c *cloaker) isInSecret(value string) bool {
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`:=@"',;&`, r) }
	return slices.ContainsFunc(c.inSecrets, func(data string) bool {
		if data == value || data == encoded || len(value) >= shortestEmbedded && strings.Contains(data, value) {
			return true
		}
		return strings.Contains(data, value) && slices.Contains(strings.FieldsFunc(data, isSeparator), value)
	})
}

// Secrets returns what must stay out of messages.
func (v Values) Secrets() veil.Secrets {
	merged, _ := v.Merge(nil)
	_, secrets := v.Cloak(merged, nil)
	return secrets
}

// mapScalars returns a copy of a tree with each scalar replaced.
func mapScalars(value any, replace func(scalar any) any) any {
	switch value := value.(type) {
	case input.Values:
		mapped := make(input.Values, len(value))
		for key, child := range value {
			mapped[key] = mapScalars(child, replace)
		}
		return mapped
	case []any:
		mapped := make([]any, len(value))
		for i, item := range value {
			mapped[i] = mapScalars(item, replace)
		}
		return mapped
	}
	return replace(value)
}

// Strings returns the scalars of values that could be secrets, as text.
func Strings(values input.Values) (texts veil.Secrets) {
	mapScalars(values, func(scalar any) any {
		if veil.MayBeSecret(scalar) {
			texts = append(texts, spellingsOf(scalar)...)
		}
		return nil
	})
	return slices.Compact(texts)
}

// CloakAll returns a copy of values in which all that could be a secret is hidden.
func CloakAll(values input.Values) input.Values {
	cloaked, _ := mapScalars(values, func(scalar any) any {
		if veil.MayBeSecret(scalar) {
			return veil.Hidden
		}
		return scalar
	}).(input.Values)
	return cloaked
}

// WithoutCloaked returns the values that are not hidden. A list goes whole, since Helm does not merge lists.
func WithoutCloaked(cloaked input.Values) input.Values {
	shown := input.Values{}
	for key, value := range cloaked {
		if branch, isBranch := value.(input.Values); isBranch && len(branch) > 0 {
			if rest := WithoutCloaked(branch); len(rest) > 0 {
				shown[key] = rest
			}
		} else if !slices.Contains(leavesOf(value), veil.Hidden) {
			shown[key] = value
		}
	}
	return shown
}

// Disguise returns a copy of values in which each of the secrets is another value of the same shape. What a chart
// renders from that copy cannot have come from them, however it encodes or hashes them.
func Disguise(values input.Values, secrets veil.Secrets) input.Values {
	isSecret := map[string]bool{}
	for _, secret := range secrets {
		isSecret[secret] = secret != ""
	}
	disguised, _ := mapScalars(values, func(scalar any) any {
		if !isSecret[fmt.Sprint(scalar)] {
			return scalar
		}
		switch scalar := scalar.(type) {
		case string:
			return disguiseText(scalar)
		case int64:
			return scalar + 1
		case float64:
			return scalar + 1
		}
		return scalar
	}).(input.Values)
	return disguised
}

// disguiseText changes each letter and digit, so that no part of the text survives, and keeps what charts split it at.
func disguiseText(text string) string {
	disguised := strings.Map(func(r rune) rune {
		for _, span := range [][2]rune{{'a', 'z'}, {'A', 'Z'}, {'0', '9'}} {
			if first, last := span[0], span[1]; r >= first && r <= last {
				return first + (r-first+1)%(last-first+1)
			}
		}
		if unicode.IsSpace(r) || strings.ContainsRune(`.,:/=+-_"'[]`, r) {
			return r
		}
		// That includes the braces of an action, which `tpl` could no longer parse.
		return 'x'
	}, text)
	if disguised == text {
		return strings.Repeat("y", len(text))
	}
	return disguised
}
