package fastpath

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// ValidateResourceConfig spares the framework a configuration that looks to it like one it has passed, as the
// instances of a count or for_each do. The resource's own checks run every time.
func (s *Server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	shape := s.shapeOf(req.TypeName)
	whole, config := shape.decode(req.Config)
	outline, err := shape.outline(config)
	if config == nil || err != nil {
		return s.ProviderServer.ValidateResourceConfig(ctx, req)
	}
	if _, passed := shape.passed.Load(outline); passed {
		var own resource.ValidateConfigResponse
		shape.resource.ValidateConfig(ctx, resource.ValidateConfigRequest{Config: tfsdk.Config{Schema: shape.schema, Raw: whole}}, &own)
		if len(own.Diagnostics) == 0 {
			return &tfprotov6.ValidateResourceConfigResponse{}, nil
		}
	}
	resp, err := s.ProviderServer.ValidateResourceConfig(ctx, req)
	if err == nil && len(resp.Diagnostics) == 0 {
		shape.passed.Store(outline, true)
	}
	return resp, err
}

// outline encodes all that the schema's checks can see: which attributes are set, and the values of those with checks.
func (s *shape) outline(config attributes) (string, error) {
	var outline []byte
	for _, name := range slices.Sorted(maps.Keys(config)) {
		value := config[name]
		if value.IsNull() {
			continue
		}
		if outline = append(outline, name+"="...); takesAnyValue(s.schema.Attributes[name]) {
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
