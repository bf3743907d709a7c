package migrate

import (
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capt-project/terraform-provider-capt/internal/manifests"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
)

type blockSchema struct {
	Attributes map[string]struct{ Optional, Required bool }
	BlockTypes map[string]struct{ Block blockSchema } `json:"block_types"`
}

func peerSchemas(t *testing.T) map[string]struct{ Block blockSchema } {
	env, err := testenv.New()
	if err != nil {
		t.Fatal(err)
	}
	defer env.Close()
	project, err := env.NewProject(testenv.Terraform, testenv.KubernetesProvider)
	if err == nil {
		err = errors.Join(project.LinkProviders(), testenv.WriteFiles(project.Dir, map[string]string{"main.tf": `provider "kubernetes" {}`}))
	}
	if err != nil {
		t.Fatal(err)
	}
	output, err := project.Run(t.Context(), "providers", "schema", "-json")
	var all struct {
		Providers map[string]struct {
			Resources map[string]struct{ Block blockSchema } `json:"resource_schemas"`
		} `json:"provider_schemas"`
	}
	if err := errors.Join(err, json.Unmarshal([]byte(output), &all)); err != nil {
		t.Fatal(err)
	}
	return all.Providers["registry.terraform.io/hashicorp/kubernetes"].Resources
}

// knowinglyRefused has what leaves a resource on its old provider, by the API's type.
var knowinglyRefused = []string{
	// The API has no such fields. A CPU target is converted where it is the only metric.
	"AzureFileVolumeSource.secret_namespace", "HorizontalPodAutoscalerSpec.target_cpu_utilization_percentage",
	"LocalObjectReference.namespace", "Pod.target_state", "Volume.local{}",
}

// Kubernetes has removed the drivers of these volumes.
var removedDriver = regexp.MustCompile(`^(Glusterfs|RBD)`)

// unconverted returns the arguments below a block that have no field, or one of another shape.
func unconverted(block blockSchema, of reflect.Type) (names []string) {
	for name, attribute := range block.Attributes {
		target, isKnown := fieldOf(of, name)
		isOldBackend := of.Name() == "IngressBackend" && strings.HasPrefix(name, "service_")
		if (attribute.Optional || attribute.Required) && !isOldBackend && (!isKnown || target.isBlock()) {
			names = append(names, of.Name()+"."+name)
		}
	}
	for name, nested := range block.BlockTypes {
		if target, isKnown := fieldOf(of, name); isKnown && target.isBlock() {
			names = append(names, unconverted(nested.Block, target.element())...)
		} else {
			names = append(names, of.Name()+"."+name+"{}")
		}
	}
	return names
}

func TestEveryArgumentOfThePeerIsConvertedOrKnowinglyRefused(t *testing.T) {
	var found []string
	for peerType, schema := range peerSchemas(t) {
		if _, isTyped := manifests.KindOf(peerType); !isTyped {
			continue
		}
		_, hasMetrics := schema.Block.BlockTypes["spec"].Block.BlockTypes["metric"]
		form, reason := typedFormOf(peerType, !hasMetrics)
		if reason != "" {
			continue
		}
		for name := range schema.Block.Attributes {
			if name == "id" || isAboutWaiting(name) || form.secretArgument(name) != "" {
				delete(schema.Block.Attributes, name)
			}
		}
		delete(schema.Block.BlockTypes, "metadata")
		delete(schema.Block.BlockTypes, "timeouts")
		found = append(found, unconverted(schema.Block, form.of)...)
	}
	slices.Sort(found)
	found = slices.DeleteFunc(slices.Compact(found), removedDriver.MatchString)
	if !slices.Equal(found, knowinglyRefused) {
		t.Fatalf("these are not converted:\n%s", strings.Join(found, "\n"))
	}
}
