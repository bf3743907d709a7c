package chart

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Setting is one --set. Its type is "auto" (or empty), "string", "literal" or "verbatim".
type Setting struct {
	Name  string `tfsdk:"name"`
	Value string `tfsdk:"value"`
	Type  string `tfsdk:"type"`
}

// ListSetting is one --set with a list.
type ListSetting struct {
	Name  string    `tfsdk:"name"`
	Value []*string `tfsdk:"value"`
}

func (l ListSetting) items() (items []string) {
	for _, item := range l.Value {
		if item != nil {
			items = append(items, *item)
		}
	}
	return items
}

func (l ListSetting) setting() Setting {
	return Setting{Name: l.Name, Value: "{" + strings.Join(l.items(), ",") + "}"}
}

var escapeSetting = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `{`, `\{`)

func (s Setting) applyTo(values input.Values) error {
	switch s.Type {
	case "string":
		return strvals.ParseIntoString(s.Name+"="+s.Value, values)
	case "verbatim":
		return strvals.ParseIntoString(s.Name+"="+escapeSetting.Replace(s.Value), values)
	case "literal":
		// As in hashicorp/helm, the name is one top-level key and the value is YAML.
		values[s.Name] = s.literal()
		return nil
	}
	return strvals.ParseInto(s.Name+"="+s.Value, values)
}

func (s Setting) literal() any {
	parsed, err := input.ParseValues("value: " + s.Value)
	if err != nil || len(parsed) != 1 {
		return s.Value
	}
	return parsed["value"]
}

// What Helm's --set reads whole. Before any other character, it drops a backslash.
const (
	setEscape = `\\[\\,{}]`
	setItem   = `(?:[^\\,}]|` + setEscape + `)*`
)

var (
	wholeScalar = regexp.MustCompile(`^(?:[^\\,]|` + setEscape + `)*$`)
	wholeItem   = regexp.MustCompile(`^` + setItem + `$`)
	wholeList   = regexp.MustCompile(`^\{` + setItem + `(?:,` + setItem + `)*\}$`)
)

// isAltered tells whether the chart would get something else than the value says, by any reading of it.
func (s Setting) isAltered() bool {
	switch {
	case s.Type == "verbatim", s.Value == "", s.Value == "{}":
		return false
	case s.Type == "literal":
		return s.isAlteredAsYAML()
	case strings.HasPrefix(s.Value, "{"):
		return !wholeList.MatchString(s.Value) || json.Valid([]byte(s.Value))
	}
	number, err := strconv.ParseInt(s.Value, 10, 64)
	isReadAsNumber := err == nil && s.Type != "string" && s.Value[0] != '0'
	losesSign := isReadAsNumber && strconv.FormatInt(number, 10) != s.Value
	return losesSign || !wholeScalar.MatchString(s.Value)
}

// isAlteredAsYAML finds a plain scalar that loses a comment, its spaces or its spelling.
func (s Setting) isAlteredAsYAML() bool {
	text := strings.TrimSuffix(s.Value, "\n")
	isQuoted := strings.IndexAny(text, `"'|>`) == 0
	switch parsed := s.literal().(type) {
	case input.Values, []any:
		return false
	case nil:
		return text != "null" && text != "~"
	default:
		return parsed != s.Value && !isQuoted && leavesOf(parsed)[0] != text
	}
}

// CheckSettings refuses a value that the syntax of Helm's --set would cut or alter. It shows none of them.
func (v Values) CheckSettings() error {
	const altered = "the value of %q would be cut or altered by the syntax of Helm's --set; "
	for _, layer := range v.layers() {
		for i, setting := range layer.settings {
			if layer.attribute != "set_list" && setting.isAltered() {
				return input.Invalid(fmt.Sprintf("%s[%d]", layer.attribute, i), altered+`to pass it as it stands, set type = "verbatim"`, setting.Name)
			}
		}
	}
	for i, list := range v.SetList {
		if slices.ContainsFunc(list.items(), func(item string) bool { return !wholeItem.MatchString(item) }) {
			return input.Invalid(fmt.Sprintf("set_list[%d]", i), altered+`use values_object, or a set with type = "verbatim" for each item`, list.Name)
		}
	}
	return nil
}
