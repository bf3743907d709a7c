package variables

import (
	"errors"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// optOut is how an object, such as a ConfigMap with a script, tells Flux to leave it alone.
const optOut = "kustomize.toolkit.fluxcd.io/substitute"

// FillObjects decodes manifests, which the user knows as attribute, with the variables filled in. If a program has
// written the text and lost its quotes, sources are the texts that it read.
func (v Set) FillObjects(attribute, text string, sources ...string) ([]*kube.Object, error) {
	t := newTemplate(text)
	masked := t.parse(text, attribute)
	objects, err := kube.DecodeInput(masked)
	if err != nil {
		return nil, err
	}
	if len(sources) > 0 {
		t.quoteAsIn(sources)
	}
	s := &substitution{template: t, variables: v}
	for _, object := range objects {
		if kube.Annotation(object, optOut) == "disabled" || object.GetLabels()[optOut] == "disabled" {
			object.Object = t.unmask(object.Object).(kube.Fields)
			continue
		}
		// These hold only text, whether or not it is in quotes.
		for _, field := range []string{"metadata", "data", "stringData", "binaryData"} {
			if field == "metadata" || object.GetAPIVersion() == "v1" {
				t.quote(object.Object[field])
			}
		}
		filled, _ := s.value(object.Object)
		object.Object = filled.(kube.Fields)
	}
	return objects, errors.Join(append(s.faults, kube.CheckTypes(objects))...)
}

// parse returns the masked text, and notes which expressions are not in quotes.
func (t *template) parse(text, attribute string) string {
	masked := t.mask(input.Clean(text), attribute)
	documents, _ := input.Documents(masked) // Whoever decodes it reports that.
	for _, document := range documents {
		t.noteUnquoted(document)
	}
	return masked
}

// quoteAsIn leaves an expression unquoted only if some source has it so.
func (t *template) quoteAsIn(sources []string) {
	original := newTemplate(strings.Join(sources, ""))
	for _, source := range sources {
		original.parse(source, "")
	}
	isUnquoted := map[string]bool{}
	for _, e := range original.expressions {
		isUnquoted[e.text] = isUnquoted[e.text] || e.unquoted
	}
	for i, e := range t.expressions {
		t.expressions[i].unquoted = e.unquoted && isUnquoted[e.text]
	}
}

// quote marks the expressions in a tree as quoted, so that they give strings.
func (t *template) quote(tree any) {
	t.expandTree(tree, func(e *expression) string {
		e.unquoted = false
		return ""
	})
}

func (t *template) unmask(tree any) any {
	return t.expandTree(tree, func(e *expression) string { return e.text })
}

func (t *template) expandTree(tree any, replace func(*expression) string) any {
	return mapTexts(tree, func(text string) string { return t.expand(text, replace) })
}
