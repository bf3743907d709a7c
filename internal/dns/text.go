package dns

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxStringBytes is the length of one string of a TXT record.
const maxStringBytes = 255

// SplitText cuts text into the strings of a TXT record. It keeps characters whole, which JSON APIs need.
func SplitText(text string) []string {
	var parts []string
	for len(text) > maxStringBytes {
		cut := maxStringBytes
		for cut > maxStringBytes-utf8.UTFMax && !utf8.RuneStart(text[cut]) {
			cut--
		}
		parts = append(parts, text[:cut])
		text = text[cut:]
	}
	return append(parts, text)
}

// Escapes is the base of the three-digit escapes in quoted text.
type Escapes int

// Zone files write a byte in decimal; Route 53 writes it in octal.
const (
	Decimal Escapes = 10
	Octal   Escapes = 8
)

// Quote returns text as the quoted strings of a TXT record.
func (e Escapes) Quote(text string) string {
	var quoted []string
	for _, part := range SplitText(text) {
		var out strings.Builder
		for _, b := range []byte(part) {
			switch {
			case b == '"' || b == '\\':
				out.Write([]byte{'\\', b})
			case b < ' ' || b > '~':
				fmt.Fprintf(&out, `\%03s`, strconv.FormatUint(uint64(b), int(e)))
			default:
				out.WriteByte(b)
			}
		}
		quoted = append(quoted, `"`+out.String()+`"`)
	}
	return strings.Join(quoted, " ")
}

// Unquote joins quoted strings and resolves their escapes. It serves escaped names too.
func (e Escapes) Unquote(raw string) string {
	var out strings.Builder
	inQuotes := false
	for i := 0; i < len(raw); i++ {
		switch b := raw[i]; {
		case b == '"':
			inQuotes = !inQuotes
		case b == '\\' && i+1 < len(raw):
			i++
			digits := raw[i:min(i+3, len(raw))]
			if code, err := strconv.ParseUint(digits, int(e), 8); err == nil && len(digits) == 3 {
				out.WriteByte(byte(code))
				i += 2
			} else {
				out.WriteByte(raw[i])
			}
		case inQuotes || b != ' ':
			out.WriteByte(b)
		}
	}
	return out.String()
}
