package drift

import (
	"encoding/json"
	"testing"
)

func TestLastOfEachKeepsWhatReferencesMeant(t *testing.T) {
	for env, want := range map[string]string{
		`[{"name":"A","value":"1"},{"name":"B","value":"$(A)"}]`:                                               `[{"name":"A","value":"1"},{"name":"B","value":"$(A)"}]`,
		`[{"name":"A","value":"1"},{"name":"A","value":"$(A)2"},{"name":"A","value":"$(A)3"}]`:                 `[{"name":"A","value":"123"}]`,
		`[{"name":"A","value":"1"},{"name":"B","value":"$$(A)$(A)"},{"name":"A"},{"name":"C","value":"$(A)"}]`: `[{"name":"B","value":"$$(A)1"},{"name":"A"},{"name":"C","value":"$(A)"}]`,
		`[{"name":"A","valueFrom":{}},{"name":"A","value":"2"},7]`:                                             `[{"name":"A","value":"2"},7]`,
	} {
		var items []any
		if err := json.Unmarshal([]byte(env), &items); err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(lastOfEach(items)); string(got) != want {
			t.Errorf("%s gave %s", env, got)
		}
	}
}
