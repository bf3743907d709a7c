package input

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// The parser of Kubernetes and Helm reads YAML 1.1, in which U+0085 is a line break and so becomes a space. To JSON,
// YAML 1.2 and Terraform it is a character. While a text is parsed, a Unicode noncharacter stands in for it.
const (
	nextLine        = "\u0085"
	nextLineStandIn = "\ufdd0"
)

// protectNextLine returns the text to parse, and a function that undoes the change in the JSON that comes of it.
func protectNextLine(text string) (protected string, restore func([]byte) []byte) {
	if !strings.Contains(text, nextLine) || strings.Contains(text, nextLineStandIn) {
		return text, func(encoded []byte) []byte { return encoded }
	}
	restore = func(encoded []byte) []byte {
		return bytes.ReplaceAll(encoded, []byte(nextLineStandIn), []byte(nextLine))
	}
	return strings.ReplaceAll(text, nextLine, nextLineStandIn), restore
}

// ToJSON converts the first document of a YAML text.
func ToJSON(text string) ([]byte, error) {
	text, restore := protectNextLine(text)
	encoded, err := yaml.YAMLToJSON([]byte(text))
	return restore(encoded), err
}

// notRawInYAML matches what encoding/json leaves unescaped, and a YAML parser changes or refuses.
var notRawInYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

// EscapeForYAML returns JSON that means the same to a YAML parser.
func EscapeForYAML(encoded []byte) []byte {
	return notRawInYAML.ReplaceAllFunc(encoded, func(character []byte) []byte {
		r, _ := utf8.DecodeRune(character)
		return fmt.Appendf(nil, `\u%04x`, r)
	})
}

// ToYAML writes a tree of JSON values.
func ToYAML(content any) ([]byte, error) {
	encoded, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(EscapeForYAML(encoded))
}
