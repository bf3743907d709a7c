package variables

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

func fill(text string, variables Set) (inline, secret input.Values, err error) {
	return variables.FillValues([]string{text}, nil)
}

func TestSubstitution(t *testing.T) {
	variables := Set{"n": {Value: "3"}, "v": {Value: "1.10"}, "on": {Value: "true"}, "empty": {}, "s": {Value: "hush", Sensitive: true}}
	for text, want := range map[string]string{
		`a: [${n}, "${n}", ${v}, ${on}, x${n}y]`:      `[{"a":[3,"3","1.10",true,"x3y"]},{}]`,
		"a: ${unset:=b: c}\nb: ${empty:=${n}}":        `[{"a":"b: c","b":3},{}]`,
		"a: $${n} pa$$word $n captvar0x # ${comment}": `[{"a":"${n} pa$$word $n captvar0x"},{}]`,
		"\ufeff${n}: {}\r\nbig: 9007199254740993\r\n": `[{"3":{},"big":9007199254740993},{}]`,
		"a: {b: 1, c: ${s^^}}\nl: [1, {d: ${s}}]":     `[{"a":{"b":1}},{"a":{"c":"HUSH"},"l":[1,{"d":"hush"}]}]`,
		"a: &x ${unset:=${s}}\nb: *x\n${s}: {c: 1}":   `[{},{"a":"hush","b":"hush","hush":{"c":1}}]`,
	} {
		inline, secret, err := fill(text, variables)
		if got, _ := json.Marshal([]input.Values{inline, secret}); err != nil || string(got) != want {
			t.Errorf("%q gave %s, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{"a: ${unset}": `variable "unset" is not set`, "a: ${open": "is not a variable", "a: ${}": "is not a variable"} {
		if _, _, err := fill(text, variables); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestAValueStaysOneValue(t *testing.T) {
	pieces := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{": ", "\n", `"`, "'", "#", "${v}", "{", "- ", "&a", "captvar0x"})))
	for seed := range 300 {
		value := "x" + strings.Join(pieces.Example(seed), "")
		inline, _, err := fill("plain: ${v}\nquoted: '${v}'\nflow: [${v}]", Set{"v": {Value: value}})
		if want := (input.Values{"plain": value, "quoted": value, "flow": []any{value}}); err != nil || !reflect.DeepEqual(inline, want) {
			t.Fatalf("seed %d: %q gave %q, %v", seed, value, inline, err)
		}
	}
}
