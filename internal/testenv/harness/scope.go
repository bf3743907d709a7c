package harness

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// sensitiveMark is on the values that sensitive() gives.
const sensitiveMark = "sensitive"

// scope holds the values that expressions can name. Only blocks without count and for_each can be named.
type scope struct {
	folder string
	mu     sync.Mutex
	values map[string]cty.Value
}

// newScope starts with all blocks unknown.
func newScope(folder string, config *config) *scope {
	s := &scope{folder: folder, values: map[string]cty.Value{}}
	for address := range config.blocks {
		s.values[address] = cty.DynamicVal
	}
	return s
}

func (s *scope) set(of instance, value cty.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if of.Key == "" {
		s.values[of.Resource] = value
	}
}

// context returns what is known now. repetition has `count` or `each`, if there is one.
func (s *scope) context(repetition map[string]cty.Value) *hcl.EvalContext {
	s.mu.Lock()
	defer s.mu.Unlock()
	variables := nest(s.values)
	variables["path"] = cty.ObjectVal(map[string]cty.Value{"cwd": cty.StringVal(s.folder)})
	maps.Copy(variables, repetition)
	return &hcl.EvalContext{Variables: variables, Functions: s.functions()}
}

// nest turns dotted addresses into objects within objects.
func nest(values map[string]cty.Value) map[string]cty.Value {
	nested := map[string]cty.Value{}
	below := map[string]map[string]cty.Value{}
	for address, value := range values {
		first, rest, hasMore := strings.Cut(address, ".")
		if !hasMore {
			nested[first] = value
			continue
		}
		if below[first] == nil {
			below[first] = map[string]cty.Value{}
		}
		below[first][rest] = value
	}
	for first, rest := range below {
		nested[first] = cty.ObjectVal(nest(rest))
	}
	return nested
}

// expand returns the `count` or `each` of a block's instances, by their keys.
func (s *scope) expand(b *block) (map[string]map[string]cty.Value, error) {
	repeated := b.count
	if repeated == nil {
		repeated = b.forEach
	}
	if repeated == nil {
		return map[string]map[string]cty.Value{"": nil}, nil
	}
	value, diags := repeated.Expr.Value(s.context(nil))
	if diags.HasErrors() {
		return nil, diags
	}
	instances := map[string]map[string]cty.Value{}
	if b.forEach != nil {
		for key, item := range value.AsValueMap() {
			each := cty.ObjectVal(map[string]cty.Value{"key": cty.StringVal(key), "value": item})
			instances[fmt.Sprintf("[%q]", key)] = map[string]cty.Value{"each": each}
		}
		return instances, nil
	}
	count, _ := value.AsBigFloat().Int64()
	for i := range count {
		instances[fmt.Sprintf("[%d]", i)] = map[string]cty.Value{"count": cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(i)})}
	}
	return instances, nil
}

func (s *scope) functions() map[string]function.Function {
	return map[string]function.Function{
		"join": stdlib.JoinFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,
		"length": stdlib.LengthFunc, "merge": stdlib.MergeFunc, "range": stdlib.RangeFunc,
		"sensitive": unary(func(value cty.Value) (cty.Value, error) { return value.Mark(sensitiveMark), nil }),
		"nonsensitive": unary(func(value cty.Value) (cty.Value, error) {
			unmarked, _ := value.Unmark()
			return unmarked, nil
		}),
		"file": unary(func(name cty.Value) (cty.Value, error) {
			content, err := os.ReadFile(filepath.Join(s.folder, name.AsString()))
			return cty.StringVal(string(content)), err
		}),
	}
}

// unary returns a function whose result has the type of its argument.
func unary(call func(cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.DynamicPseudoType}},
		Type:   func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args[0]) },
	})
}

func (s *scope) valueOf(address string) cty.Value {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.values[address]
}
