package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A provider is not told which inputs are sensitive, so any value that a parser or a server quotes may be a secret.
var (
	// beforeValue matches what the API server's validation and its typed parser put before a value.
	beforeValue = regexp.MustCompile(`(Invalid|Unsupported) value: |, got &?(value\.)?`)
	structured  = regexp.MustCompile(`^[\w.*&\[\]]*(interface \{\})?[{\[]`)
	longNumber  = regexp.MustCompile(`^-?\d[\d.e+]{3,}`)

	parserQuotes = []struct {
		pattern     *regexp.Regexp
		replacement string
	}{
		{regexp.MustCompile(`unknown anchor '.*' referenced`), "a value starts with * and names no anchor; quote it"},
		{regexp.MustCompile("(cannot (decode|unmarshal) !!\\w+) `[^\n]*`"), "$1 " + Hidden},
		{regexp.MustCompile(`(invalid|unsupported) map key.*`), "a key is null, a list or a map; quote what starts with { or ["},
		{regexp.MustCompile(`cannot unmarshal number \S+ into`), "cannot unmarshal a number into"},
		{regexp.MustCompile(`(invalid Yaml document separator):.*`), "$1; put nothing but a comment after ---"},
		{regexp.MustCompile(`(tpl function execution for|cannot parse template) "(?:[^"\\]|\\.)*"`), "$1 " + Hidden},
		{regexp.MustCompile(`'(?:[^'\\\n]|\\.)*' (does not match pattern|is not valid )`), Hidden + " $1"},
		{regexp.MustCompile(`(://[^/\s:@]*):[^/\s@]+@`), "$1:" + Hidden + "@"},
		// What follows is a diff of the whole spec.
		{regexp.MustCompile(`(pod updates may not change fields.*)(\n[ \t@+\-\x{a0}].*)+`), "$1"},
		{regexp.MustCompile(` *"" is invalid: patch: Invalid value: ` + regexp.QuoteMeta(Hidden) + `:`), ""},
	}

	// templateFrame is one level of an error from nested templates, which has its cause last.
	templateFrame = regexp.MustCompile(`(?:error during tpl function execution for \(sensitive value\): )?template: (\S+): executing "[^"]*" at <.*?>: error calling (?:include|tpl): `)
)

const longestLine = 1500

// Scrub returns a message without the structures that it dumps, and short, with its cause first. Every diagnostic passes it.
func Scrub(message string) string {
	message = hideValues(message)
	for _, quote := range parserQuotes {
		message = quote.pattern.ReplaceAllString(message, quote.replacement)
	}
	if outermost := templateFrame.FindStringSubmatch(message); outermost != nil {
		cause, rest, _ := strings.Cut(templateFrame.ReplaceAllString(message, ""), "\n")
		message = strings.TrimSpace(fmt.Sprintf("%s (reached from %s)\n%s", withoutRepeats(cause), outermost[1], rest))
	}
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		if len(line) > longestLine {
			lines[i] = strings.ToValidUTF8(line[:longestLine/2]+" … "+line[len(line)-longestLine/2:], "")
		}
	}
	return strings.Join(lines, "\n")
}

func withoutRepeats(cause string) string {
	return strings.Join(slices.Compact(strings.Split(cause, ": ")), ": ")
}

func hideValues(message string) string {
	var scrubbed strings.Builder
	for {
		at := beforeValue.FindStringIndex(message)
		if at == nil {
			return scrubbed.String() + message
		}
		scrubbed.WriteString(strings.TrimSuffix(message[:at[1]], "&value."))
		message = message[at[1]:]
		if length := valueLength(message); length > 0 {
			scrubbed.WriteString(Hidden)
			message = message[length:]
		}
	}
}

// valueLength measures the quoted string, structure or long number that text starts with.
func valueLength(text string) int {
	if quoted, err := strconv.QuotedPrefix(text); err == nil {
		return len(quoted)
	}
	opening := structured.FindString(text)
	if opening == "" {
		return len(longNumber.FindString(text))
	}
	for i, depth := len(opening), 1; i < len(text); i++ {
		switch text[i] {
		case '"':
			quoted, _ := strconv.QuotedPrefix(text[i:])
			i += max(len(quoted)-1, 0)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
