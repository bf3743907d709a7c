package redacted

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// secretsIn returns the strings that a value has in the sensitive or write-only attributes of a schema.
func secretsIn(schema *tfprotov6.Schema, encoded *tfprotov6.DynamicValue) (secrets redact.Secrets) {
	if schema == nil || encoded == nil {
		return nil
	}
	whole, err := encoded.Unmarshal(schema.ValueType())
	if err != nil {
		return nil
	}
	// The visitor returns no error.
	_ = tftypes.Walk(whole, func(path *tftypes.AttributePath, value tftypes.Value) (bool, error) {
		if value.Type().Is(tftypes.String) && value.IsKnown() && isSensitive(schema.Block.Attributes, path) {
			var text string
			_ = value.As(&text) // It is a string.
			secrets = append(secrets, text)
		}
		return true, nil
	})
	return secrets
}

// isSensitive tells whether a path leads through a sensitive or write-only attribute.
func isSensitive(attributes []*tfprotov6.SchemaAttribute, path *tftypes.AttributePath) bool {
	for _, step := range path.Steps() {
		name, isAttribute := step.(tftypes.AttributeName)
		if !isAttribute {
			continue
		}
		at := slices.IndexFunc(attributes, func(a *tfprotov6.SchemaAttribute) bool { return a.Name == string(name) })
		if at < 0 {
			return false
		}
		attribute := attributes[at]
		if attribute.NestedType == nil {
			// The path and the type of a write-only setting are write-only too, and no secret.
			isWriteOnlyValue := attribute.WriteOnly && name != "name" && name != "type"
			return attribute.Sensitive || isWriteOnlyValue
		}
		if attribute.Sensitive {
			return true
		}
		attributes = attribute.NestedType.Attributes
	}
	return false
}
