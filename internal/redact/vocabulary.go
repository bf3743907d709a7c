package redact

import (
	"regexp"
	"slices"
	"strings"
)

// Vocabulary is the words that are known to be harmless, whatever their case. A template can encode, hash or cut a
// secret in more ways than Secrets can know of, but none of them gives such words.
type Vocabulary map[string]bool

var (
	word = regexp.MustCompile(`[\pL\pN]+`)
	// A verb of printf or an escape stands right before the word that is printed after it.
	verbOrEscape = regexp.MustCompile(`[%\\][a-z]`)
	// phrase joins words by the characters that encodings use.
	phrase = regexp.MustCompile(`[\pL\pN]([\pL\pN+/%_~-]*[\pL\pN])?(=+\B)?`)
	count  = regexp.MustCompile(`^\d{1,3}$`)
)

// Learn adds the words of texts.
func (v Vocabulary) Learn(texts ...string) {
	for _, text := range texts {
		text = strings.ToLower(text)
		for _, found := range word.FindAllString(text+" "+verbOrEscape.ReplaceAllString(text, " "), -1) {
			v[found] = true
		}
	}
}

// Knows tells whether a text has only known words, and numbers of up to three digits.
func (v Vocabulary) Knows(text string) bool {
	isUnknown := func(found string) bool { return !v[found] && !count.MatchString(found) }
	return !slices.ContainsFunc(word.FindAllString(strings.ToLower(text), -1), isUnknown)
}

// HideUnknownWords hides each phrase that has an unknown word.
func (v Vocabulary) HideUnknownWords(text string) string {
	parts := strings.Split(text, Hidden)
	for i, part := range parts {
		parts[i] = phrase.ReplaceAllStringFunc(part, func(found string) string {
			if v.Knows(found) {
				return found
			}
			return Hidden
		})
	}
	return strings.Join(parts, Hidden)
}
