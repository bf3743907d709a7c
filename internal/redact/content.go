package redact

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Content is what a resource has sent or read, sorted into what a message may repeat and what it may not. A provider
// is not told which inputs are sensitive, so every value counts as a secret unless it is known to be harmless.
// Its zero value is no content.
type Content struct {
	// harmless has keys, names and the API's own constants.
	harmless map[string]bool
	values   Secrets
}

// harmlessField matches the keys whose values are names or constants of the API.
var harmlessField = regexp.MustCompile(`^(name|namespace|kind|apiVersion|apiGroups?|group|resources|resourceNames|verbs|type|protocol|` +
	`operator|op|image|uid|resourceVersion|manager|finalizers|plural|singular|status|reason)$|(Name|Policy|Kind|nameOverride)$`)

// ContentOf divides a tree of JSON values into harmless texts and possible secrets. names are harmless too.
func ContentOf(tree any, names ...string) Content {
	c := Content{harmless: map[string]bool{}}
	for _, name := range names {
		c.harmless[name] = true
	}
	c.add("", tree, false)
	return c
}

// add sorts one value in. isData is true below a map whose keys are the user's, and so say nothing about their values.
func (c *Content) add(field string, value any, isData bool) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			c.harmless[key] = true
			c.add(key, child, isData || slices.Contains([]string{"data", "stringData", "binaryData", "annotations"}, field))
		}
	case []any:
		for _, item := range value {
			c.add(field, item, isData)
		}
	default:
		text := fmt.Sprint(value)
		isName := !isData && harmlessField.MatchString(field) && !IsSecretKey(field)
		if isName || !isData && HasHarmlessShape(text) {
			c.harmless[text] = true
		} else if MayBeSecret(value) {
			c.values = append(c.values, partsOf(text)...)
		}
	}
}

var tokenLike = regexp.MustCompile(`[\pL\pN]{6,}`)

// partsOf returns a value, what it decodes to, and the pieces of both that a server may cut out or change the case of.
func partsOf(text string) (parts Secrets) {
	parts = Secrets{text, strings.ToLower(text), strings.ToUpper(text)}
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		parts = append(parts, string(decoded))
		text += " " + string(decoded)
	}
	for _, token := range tokenLike.FindAllString(text, -1) {
		if strings.ContainsAny(token, "0123456789") {
			parts = append(parts, token)
		}
	}
	return parts
}

// serverWords are those by which a refusal is understood. To hide a value that is one of them would give it away.
var serverWords = strings.Fields("invalid Invalid value values field fields immutable required Required forbidden Forbidden found " +
	"error failed webhook exists object resource namespace string spec data metadata default true false null")

// Hide returns a message without the content's values, in any of their forms.
func (c Content) Hide(message string) string {
	kept := slices.Clone(serverWords)
	for text := range c.harmless {
		if !slices.Contains(c.values, text) && strings.Contains(message, text) && text != "" {
			kept = append(kept, text)
		}
	}
	return c.values.hiderKeeping(kept).Hide(message)
}

var (
	// quotation matches a quoted text, or a list of bytes, with the character before it.
	quotation = regexp.MustCompile(`(^|[^\pL\pN])("(?:[^"\\]|\\.)*"|'(?:[^'\\\n]|\\.)*'\B|` + "`[^`]*`" + `|\[(?:\d{1,3} ){3,}\d{1,3}\])`)
	// beforeName and afterName match the words around a quotation that make it a name, a key or the schema's own text.
	beforeName = regexp.MustCompile(`(?i)(\b(user|webhook|resources?|group|namespace|field|key|kind|version|binding|executing|template|` +
		`at|in|from|file|folder|post|e\.g\.|regex used for validation is|pattern|supported values:|valid values:|must be|one of)|policy|class|[\w\]]\[|(?:[,"']) or|["'],)\s*$`)
	afterName = regexp.MustCompile(`^ (not found|is invalid|is forbidden|already exists|does not exist)`)
	fieldPath = regexp.MustCompile(`^[./]?(spec|metadata|status|data|template)([./]\w+|\[\d+\])+$`)
)

// Redact returns another program's message with only those quotations that are known to be harmless, and without the
// content's values.
func (c Content) Redact(message string) string {
	message = Scrub(message)
	var redacted strings.Builder
	done := 0
	for _, at := range quotation.FindAllStringSubmatchIndex(message, -1) {
		start := at[4]
		end := at[5]
		isNamed := beforeName.MatchString(redacted.String()+message[done:start]) || afterName.MatchString(message[end:])
		redacted.WriteString(message[done:start])
		if isNamed || c.isHarmless(message[start+1:end-1]) {
			redacted.WriteString(message[start:end])
		} else {
			redacted.WriteString(Hidden)
		}
		done = end
	}
	return c.Hide(redacted.String() + message[done:])
}

func (c Content) isHarmless(quoted string) bool {
	looksHarmless := IsTooShort(quoted) || HasHarmlessShape(quoted) || fieldPath.MatchString(quoted)
	return c.harmless[quoted] || looksHarmless
}
