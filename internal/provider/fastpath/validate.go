package fastpath

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/capt-project/terraform-provider-capt/internal/provider/shared"
)

// ValidateResourceConfig spares the framework a configuration that looks to it like one it has passed, as the
// instances of a count or for_each do, and likewise the entries of a map. The resource's own checks see everything.
func (s *Server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	shape := s.shapeOf(req.TypeName)
	whole, config := shape.decode(req.Config)
	if config == nil {
		return s.ProviderServer.ValidateResourceConfig(ctx, req)
	}
	sample, isPart := shape.sample(config)
	outline, err := outlineOf(sample, shape.schema.Attributes)
	if err != nil {
		return s.ProviderServer.ValidateResourceConfig(ctx, req)
	}
	_, passed := shape.passed.Load(outline)
	if !passed && isPart {
		passed = s.passes(ctx, *req, tftypes.NewValue(shape.valueType, sample))
	}
	if passed && shape.passesOwnChecks(ctx, whole) {
		shape.passed.Store(outline, true)
		return &tfprotov6.ValidateResourceConfigResponse{}, nil
	}
	resp, err := s.ProviderServer.ValidateResourceConfig(ctx, req)
	if err == nil && len(resp.Diagnostics) == 0 {
		shape.passed.Store(outline, true)
	}
	return resp, err
}

func (s *shape) passesOwnChecks(ctx context.Context, config tftypes.Value) bool {
	var own resource.ValidateConfigResponse
	s.resource.ValidateConfig(ctx, resource.ValidateConfigRequest{Config: tfsdk.Config{Schema: s.schema, Raw: config}}, &own)
	return len(own.Diagnostics) == 0
}

// passes tells whether the framework has nothing to say about config, in place of the request's own.
func (s *Server) passes(ctx context.Context, req tfprotov6.ValidateResourceConfigRequest, config tftypes.Value) bool {
	encoded, err := tfprotov6.NewDynamicValue(config.Type(), config)
	req.Config = &encoded
	if err != nil {
		return false
	}
	resp, err := s.ProviderServer.ValidateResourceConfig(ctx, &req)
	return err == nil && len(resp.Diagnostics) == 0
}

// sample keeps one entry for each outline in the maps of objects that have no checks of their own.
func (s *shape) sample(config attributes) (sample attributes, isPart bool) {
	sample = maps.Clone(config)
	for name, value := range config {
		nested, isNested := s.schema.Attributes[name].(schema.MapNestedAttribute)
		var entries attributes
		if !isNested || len(nested.Validators)+len(nested.NestedObject.Validators) > 0 || value.As(&entries) != nil {
			continue
		}
		if kept := unlike(entries, nested.NestedObject.Attributes); len(kept) < len(entries) {
			sample[name] = tftypes.NewValue(value.Type(), kept)
			isPart = true
		}
	}
	return sample, isPart
}

// unlike returns the first entry with each outline, and all that have none.
func unlike(entries attributes, declared shared.Attributes) attributes {
	kept := attributes{}
	seen := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		var fields attributes
		if entries[key].IsNull() || entries[key].As(&fields) != nil {
			kept[key] = entries[key]
		} else if outline, err := outlineOf(fields, declared); err != nil || !seen[outline] {
			kept[key] = entries[key]
			seen[outline] = true
		}
	}
	return kept
}

// outlineOf encodes all that the schema's checks can see: which attributes are set, and the values of those with checks.
func outlineOf(object attributes, declared shared.Attributes) (string, error) {
	var outline []byte
	for _, name := range slices.Sorted(maps.Keys(object)) {
		value := object[name]
		if value.IsNull() {
			continue
		}
		outline = append(outline, name+"="...)
		if takesAnyValue(declared[name]) {
			continue
		}
		encoded, err := tfprotov6.NewDynamicValue(value.Type(), value)
		if err != nil {
			return "", err
		}
		outline = append(outline, encoded.MsgPack...)
	}
	return string(outline), nil
}

func takesAnyValue(attribute schema.Attribute) bool {
	switch attribute := attribute.(type) {
	case schema.StringAttribute:
		return len(attribute.Validators) == 0
	case schema.ListAttribute:
		return len(attribute.Validators) == 0
	case schema.SetAttribute:
		return len(attribute.Validators) == 0
	}
	return false
}
