package input

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Hidden stands in for a secret. It is the text that hashicorp/helm uses.
const Hidden = "(sensitive value)"

// shortestSecret keeps values such as "1" from shredding a message, which would also give them away.
const shortestSecret = 4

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

// Hide replaces each secret in text: as it is, quoted, in base64, and line by line.
func (s Secrets) Hide(text string) string { return s.Hider().Replace(text) }

// Hider is Hide for many texts.
func (s Secrets) Hider() *strings.Replacer {
	var forms []string
	for _, secret := range s {
		for _, part := range append(strings.Split(secret, "\n"), secret) {
			if len(strings.TrimSpace(part)) < shortestSecret {
				continue
			}
			quoted := strconv.Quote(part)
			forms = append(forms, part, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(part)))
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := make([]string, 0, 2*len(forms))
	for _, form := range forms {
		pairs = append(pairs, form, Hidden)
	}
	return strings.NewReplacer(pairs...)
}

// HideIn returns err with the secrets hidden in its message. errors.Is and errors.As still see through it.
func (s Secrets) HideIn(err error) error {
	if err == nil {
		return nil
	}
	return hiddenError{message: s.Hide(err.Error()), cause: err}
}

type hiddenError struct {
	message string
	cause   error
}

func (e hiddenError) Error() string { return e.message }

func (e hiddenError) Unwrap() error { return e.cause }
