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

// Redact returns a copy of values with secrets hidden, and those secrets. Terraform does not tell a provider which
// inputs are sensitive, so beyond those that are declared these count too: values under a key such as "password",
// and values that the chart put in a Secret.
func (v Values) Redact(values input.Values, inSecrets redact.Secrets) (input.Values, redact.Secrets) {
	c := valueRedactor{inSecrets: inSecrets}
	marked := AsStored(v.secretFiles())
	c.found = Strings(marked)
	for _, setting := range slices.Concat(v.Sensitive, v.WriteOnly) {
		c.found = append(c.found, setting.Value)
		_ = setting.applyTo(marked)
	}
	redacted, _ := c.walk("", AsStored(values), marked).(input.Values)
	return redacted, c.found
}

type valueRedactor struct{ inSecrets, found redact.Secrets }

func (c *valueRedactor) walk(key string, value, marked any) any {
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
		looksSecret := value != "" && (redact.IsSecretKey(key) || c.isInSecret(value))
		if marked != nil || looksSecret {
			c.found = append(c.found, value)
			return redact.Hidden
		}
	case float64:
		inSecret := redact.MayBeSecret(value) && slices.ContainsFunc(spellingsOf(value), c.isInSecret)
		if marked != nil || inSecret || redact.IsSecretKey(key) {
			c.found = append(c.found, spellingsOf(value)...)
		}
		if inSecret {
			return redact.Hidden
		}
	}
	if marked != nil {
		return redact.Hidden
	}
	return value
}

// spellingsOf returns the ways in which a scalar can be printed. A template prints a large number with an exponent.
func spellingsOf(scalar any) []string { return append(leavesOf(scalar), fmt.Sprint(scalar)) }

// shortestEmbedded is the length from which a value counts as secret wherever a Secret contains it. A shorter one
// must be a word of its own there.
const shortestEmbedded = 8

func (c *valueRedactor) isInSecret(value string) bool {
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`:=@"',;&`, r) }
	return slices.ContainsFunc(c.inSecrets, func(data string) bool {
		isEmbedded := len(value) >= shortestEmbedded && strings.Contains(data, value)
		if data == value || data == encoded || isEmbedded {
			return true
		}
		return strings.Contains(data, value) && slices.Contains(strings.FieldsFunc(data, isSeparator), value)
	})
}

// Secrets returns what must stay out of messages.
func (v Values) Secrets() redact.Secrets {
	merged, _ := v.Merge(nil)
	_, secrets := v.Redact(merged, nil)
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
func Strings(values input.Values) (texts redact.Secrets) {
	mapScalars(values, func(scalar any) any {
		if redact.MayBeSecret(scalar) {
			texts = append(texts, spellingsOf(scalar)...)
		}
		return nil
	})
	return slices.Compact(texts)
}

// RedactAll returns a copy of values in which all that could be a secret is hidden.
func RedactAll(values input.Values) input.Values {
	redacted, _ := mapScalars(values, func(scalar any) any {
		if redact.MayBeSecret(scalar) {
			return redact.Hidden
		}
		return scalar
	}).(input.Values)
	return redacted
}

// WithoutRedacted returns the values that are not hidden. A list goes whole, since Helm does not merge lists.
func WithoutRedacted(redacted input.Values) input.Values {
	shown := input.Values{}
	for key, value := range redacted {
		if branch, isBranch := value.(input.Values); isBranch && len(branch) > 0 {
			if rest := WithoutRedacted(branch); len(rest) > 0 {
				shown[key] = rest
			}
		} else if !slices.Contains(leavesOf(value), redact.Hidden) {
			shown[key] = value
		}
	}
	return shown
}

// Disguise returns a copy of values in which each of the secrets is another value of the same shape. What a chart
// renders from that copy cannot have come from them, however it encodes or hashes them.
func Disguise(values input.Values, secrets redact.Secrets) input.Values {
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
