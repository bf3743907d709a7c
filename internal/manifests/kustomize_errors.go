package manifests

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

var (
	// dump matches a whole configuration, patch or object that kustomize prints without quotes.
	dump = regexp.MustCompile(`(map\[|\{\\?"|\[\]string\{|literal sources |invalid utf8 bytes).*`)
	// document matches a quotation that is more than a name, whatever the words before it say.
	document = regexp.MustCompile(`\\n|: |[\n={]`)
	quoted   = regexp.MustCompile("`[^`]*`" + `|"(?:[^"\\]|\\.)*"`)
)

// withoutContent returns an error of kustomize's without dumps, and without what may be secret in the files that it has read.
func withoutContent(message string, texts map[string]string) string {
	message = quoted.ReplaceAllStringFunc(message, func(quote string) string {
		if document.MatchString(quote) {
			return redact.Hidden
		}
		return quote
	})
	message = dump.ReplaceAllString(message, redact.Hidden)
	var secrets redact.Secrets
	var names []string
	for path, text := range texts {
		names = append(names, path, filepath.Dir(path), filepath.Base(path))
		isDocument := isManifest(path) || slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
		if isDocument {
			secrets = append(secrets, secretsInYAML(text)...)
		} else {
			secrets = append(secrets, secretsInText(text)...)
		}
	}
	return redact.ContentOf(nil, names...).Redact(secrets.Hide(message))
}

// secretsInText returns what may be secret in a text of unknown form: each line, and what follows its first = or colon.
func secretsInText(text string) (secrets redact.Secrets) {
	for line := range strings.Lines(text) {
		value := line[strings.IndexAny(line, "=:")+1:]
		secrets = append(secrets, strings.TrimSpace(line), strings.Trim(value, " \t\n\"',"))
	}
	return secrets
}

func secretsInYAML(text string) (secrets redact.Secrets) {
	documents, err := input.Documents(text)
	if err != nil {
		return secretsInText(text)
	}
	for _, root := range documents {
		secrets = append(secrets, secretsBelow("", root, false)...)
	}
	return secrets
}

// secretFields have a Secret's content below them, in an object, a generator or a JSON patch.
var secretFields = []string{"data", "stringData", "literals", "value"}

func secretsBelow(field string, node *yaml.Node, isSecret bool) (secrets redact.Secrets) {
	isCalledSecret := redact.IsSecretKey(field) && node.Kind == yaml.ScalarNode
	isSecret = isSecret || slices.Contains(secretFields, field) || isCalledSecret
	switch {
	case node.Kind == yaml.ScalarNode && isSecret:
		return secretsInText(node.Value)
	case node.Kind == yaml.ScalarNode && (field == "patch" || pathFields.MatchString(field)):
		// A patch or a generator may be written in place.
		return secretsInYAML(node.Value)
	}
	for i, child := range node.Content {
		switch {
		case node.Kind != yaml.MappingNode:
			secrets = append(secrets, secretsBelow(field, child, isSecret)...)
		case i%2 == 1:
			secrets = append(secrets, secretsBelow(node.Content[i-1].Value, child, isSecret)...)
		}
	}
	return secrets
}
