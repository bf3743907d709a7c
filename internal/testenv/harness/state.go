package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// stateFile has Terraform's name, so that a test can lose or restore it alike, and a format of the harness's own.
const stateFile = "terraform.tfstate"

type state struct {
	Serial  int
	Objects []*object
	Outputs map[string]output
}

// instance names one instance of a resource.
type instance struct {
	// Resource is such as "terraform_data.a", and Key is "", `[0]` or `["b"]`.
	Resource, Key string
}

func (i instance) address() string { return i.Resource + i.Key }

func (i instance) typeName() string {
	name, _, _ := strings.Cut(strings.TrimPrefix(i.Resource, dataPrefix), ".")
	return name
}

// object is what state has of an instance.
type object struct {
	instance
	// Deposed objects have been replaced, and are still to be destroyed.
	Deposed, Tainted, CreateBeforeDestroy bool
	Attributes                            json.RawMessage
	Private                               []byte
	Dependencies                          []string
	// Sensitive names the attributes that the configuration gave sensitive values.
	Sensitive []string
}

type output struct {
	Value     json.RawMessage
	Sensitive bool
}

func (o output) raw() string {
	text := string(o.Value)
	_ = json.Unmarshal(o.Value, &text) // Only strings lose their quotes.
	return text
}

func loadState(folder string) (*state, error) {
	loaded := new(state)
	content, err := os.ReadFile(filepath.Join(folder, stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return loaded, nil
	}
	if err != nil {
		return nil, err
	}
	return loaded, json.Unmarshal(content, loaded)
}

// save raises the serial only if the state has changed.
func (s *state) save(folder string) error {
	path := filepath.Join(folder, stateFile)
	before, _ := os.ReadFile(path)
	if bytes.Equal(before, must(json.Marshal(s))) {
		return nil
	}
	s.Serial++
	return os.WriteFile(path, must(json.Marshal(s)), 0o600)
}

func (s *state) clone() *state {
	cloned := &state{Serial: s.Serial, Outputs: maps.Clone(s.Outputs)}
	for _, o := range s.Objects {
		cloned.Objects = append(cloned.Objects, new(*o))
	}
	return cloned
}

// current returns the object that is not deposed, or nil.
func (s *state) current(address string) *object {
	for _, o := range s.Objects {
		if o.address() == address && !o.Deposed {
			return o
		}
	}
	return nil
}

func (s *state) remove(gone *object) {
	s.Objects = slices.DeleteFunc(s.Objects, func(o *object) bool { return o == gone })
}

// must is for steps that fail only if the harness is wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
