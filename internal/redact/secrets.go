// Package redact keeps secrets out of all that the provider says. Secrets hides what is declared secret. A provider is
// not told of sensitive(), so Content redacts all else that a server or parser repeats, and a Vocabulary all unknown
// words in a chart's own messages.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Hidden stands in for a secret. It is the text that hashicorp/helm uses.
const Hidden = "(sensitive value)"

// shortestSecret keeps values such as "1" from shredding a message, which would also give them away.
const shortestSecret = 4

// IsTooShort tells whether a text is too short to be hidden.
func IsTooShort(text string) bool { return len(strings.TrimSpace(text)) < shortestSecret }

// MayBeSecret tells whether a scalar is a string, or a number long enough to be a PIN.
func MayBeSecret(scalar any) bool {
	switch scalar := scalar.(type) {
	case nil, bool:
		return false
	case string:
		return scalar != ""
	}
	return len(fmt.Sprint(scalar)) >= shortestSecret
}

// Secrets are strings that must not be shown.
type Secrets []string

// Hide replaces each secret in text: as it is, line by line, and in the usual encodings.
func (s Secrets) Hide(text string) string { return s.Hider().Hide(text) }

// Hider hides the same secrets in many texts, faster than Secrets.Hide.
type Hider struct{ replacer *strings.Replacer }

// insideBase64 stands for a secret in a longer base64 text, of which the characters around it hold some bits too.
const insideBase64 = "\x00"

var aroundBase64 = regexp.MustCompile(`[A-Za-z0-9+/]*\x00[A-Za-z0-9+/\x00]*={0,2}`)

// Hider returns a Hider that has all encodings of the secrets ready.
func (s Secrets) Hider() Hider { return s.hiderKeeping(nil) }

// hiderKeeping leaves some texts whole, even if a secret is a part of one.
func (s Secrets) hiderKeeping(kept []string) Hider {
	replacements := map[string]string{}
	for _, secret := range s {
		for _, part := range append(strings.Split(secret, "\n"), secret) {
			if IsTooShort(part) {
				continue
			}
			for _, form := range formsInsideBase64(part) {
				replacements[form] = insideBase64
			}
			for _, form := range formsOf(part) {
				replacements[form] = Hidden
			}
		}
	}
	for _, text := range append(kept, Hidden) {
		replacements[text] = text
	}
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, form := range slices.SortedFunc(maps.Keys(replacements), longestFirst) {
		pairs = append(pairs, form, replacements[form])
	}
	return Hider{strings.NewReplacer(pairs...)}
}

// Hide returns text without the secrets.
func (h Hider) Hide(text string) string {
	text = h.replacer.Replace(text)
	if !strings.Contains(text, insideBase64) {
		return text
	}
	return aroundBase64.ReplaceAllLiteralString(text, Hidden)
}

func formsOf(secret string) []string {
	quoted := strconv.Quote(secret)
	inJSON, _ := json.Marshal(secret) // A string always encodes.
	return []string{
		secret, quoted[1 : len(quoted)-1], string(inJSON[1 : len(inJSON)-1]), url.QueryEscape(secret), url.PathEscape(secret),
		hex.EncodeToString([]byte(secret)), strings.Trim(fmt.Sprintf("%d", []byte(secret)), "[]"),
	}
}

// formsInsideBase64 returns its own encoding, and the characters that depend on it alone, for each of the three places in a group
// of bytes at which it may start.
func formsInsideBase64(secret string) (forms []string) {
	// Fewer would turn up by chance.
	const shortest = 8
	for skipped := range 3 {
		rest := secret[skipped:]
		form := base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3]))
		if len(form) >= shortest {
			forms = append(forms, form)
		}
	}
	return append(forms, base64.StdEncoding.EncodeToString([]byte(secret)))
}

// HideEach is Hide for each of several texts.
func (s Secrets) HideEach(texts []string) (hidden []string) {
	if len(texts) == 0 {
		return nil
	}
	hider := s.Hider()
	for _, text := range texts {
		hidden = append(hidden, hider.Hide(text))
	}
	return hidden
}

// HideIn returns err with the secrets hidden in its message.
func (s Secrets) HideIn(err error) error { return Reword(err, s.Hide) }

// Reword returns err with another message, or nil. errors.Is and errors.As still see through it.
func Reword(err error, reword func(message string) string) error {
	if err == nil {
		return nil
	}
	return hiddenError{message: reword(err.Error()), cause: err}
}

type hiddenError struct {
	message string
	cause   error
}

func (e hiddenError) Error() string { return e.message }

func (e hiddenError) Unwrap() error { return e.cause }
