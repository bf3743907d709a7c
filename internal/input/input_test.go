package input

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestValuesAsPeopleSaveThem(t *testing.T) {
	want := Values{"a": Values{"b": "one\ntwo\n"}}
	const clean = "a:\n  b: |\n    one\n    two\n"
	for _, text := range []string{
		clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "---\n" + clean + "---\n", "# comment\n---\n---\n" + clean,
		"{\n\t\"a\": {\"b\": \"one\\ntwo\\n\"}\n}",
	} {
		if got, err := ParseValues(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "# only a comment", "---\n", "null"} {
		if got, err := ParseValues(text); err != nil || len(got) > 0 {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestLimits(t *testing.T) {
	doubling := "a0: &a0 [x, x]\n"
	for i := range 60 {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		strings.Repeat("#", MaxYAMLBytes+1):                                       "larger than the limit of 32 MiB",
		strings.Repeat("[", MaxYAMLDepth+1) + strings.Repeat("]", MaxYAMLDepth+1): "nested deeper than the limit",
		"a: &a [*a]": "nested deeper than the limit",
		doubling:     "with its aliases expanded",
		"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 70) + "]": "with its aliases expanded",
	} {
		if _, err := ParseValues(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gave %v, want %q", text, err, want)
		}
	}
}

func TestMergeChangesNeitherArgument(t *testing.T) {
	base := Values{"a": Values{"x": 1}}
	over := Values{"a": Values{"y": 2}, "b": Values{}}
	merged := Merge(base, over)
	merged["b"].(Values)["z"] = 3
	if got := fmt.Sprint(merged, base, over); got != "map[a:map[x:1 y:2] b:map[z:3]] map[a:map[x:1]] map[a:map[y:2] b:map[]]" {
		t.Fatal(got)
	}
}

func TestValuesAsJSON(t *testing.T) {
	if got, err := ParseValues(`{"a": "\/\ud83d\ude00", "b": "yes"}`); err != nil || !reflect.DeepEqual(got, Values{"a": "/😀", "b": "yes"}) {
		t.Fatal(got, err)
	}
}
