package shared

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// The entries of a resource's private state. What is under privateKey is part of the state format.
const (
	privateKey = "capt"
	plannedKey = "capt_plan"
)

// PrivateStore is the framework's private state, whose type cannot be named outside it.
type PrivateStore interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func load[T any](d Decoder, store PrivateStore, key string) *T {
	value := new(T)
	stored, diags := store.GetKey(d.Ctx, key)
	d.Add(diags)
	if len(stored) > 0 {
		Report(d.Diags, "Reading private state", json.Unmarshal(stored, value))
	}
	return value
}

func save[T any](d Decoder, store PrivateStore, key string, value T) {
	encoded, err := json.Marshal(value)
	Report(d.Diags, "Writing private state", err)
	d.Add(store.SetKey(d.Ctx, key, encoded))
}

// LoadPrivate returns the fields of private state that T has, or its zero value if there are none.
func LoadPrivate[T any](d Decoder, store PrivateStore) *T { return load[T](d, store, privateKey) }

// SavePrivate replaces the private state.
func SavePrivate[T any](d Decoder, store PrivateStore, private *T) {
	save(d, store, privateKey, private)
}

// SavePrivateWith replaces the private state with the fields of two structs, side by side.
func SavePrivateWith[A, B any](d Decoder, store PrivateStore, a *A, b *B) {
	fields := map[string]json.RawMessage{}
	Report(d.Diags, "Writing private state", errors.Join(addFields(fields, a), addFields(fields, b)))
	save(d, store, privateKey, fields)
}

func addFields[T any](fields map[string]json.RawMessage, of *T) error {
	encoded, err := json.Marshal(of)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, &fields)
}
