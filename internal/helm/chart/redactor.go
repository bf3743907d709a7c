package chart

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/capt-project/terraform-provider-capt/internal/input"
	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// Redactor keeps a release's secrets out of the texts that its chart makes. Nothing is worked out before a text needs it.
type Redactor struct {
	values Values
	// merged are the values that were rendered, and inSecrets the content of the Secrets that came of them.
	merged    input.Values
	inSecrets redact.Secrets
	// ofCharts has the words of the charts, and the public texts.
	ofCharts func() redact.Vocabulary
}

// Redactor returns the redactor for texts that come from rendering the merged values with one of the charts. public has
// texts that are known to be harmless, such as the release's name.
func (v Values) Redactor(merged input.Values, inSecrets redact.Secrets, charts []*Chart, public ...string) Redactor {
	return Redactor{values: v, merged: merged, inSecrets: inSecrets, ofCharts: sync.OnceValue(func() redact.Vocabulary {
		known := redact.Vocabulary{}
		known.Learn(public...)
		for _, one := range charts {
			one.addWordsTo(known)
		}
		return known
	})}
}

func (c *Chart) addWordsTo(known redact.Vocabulary) {
	if c == nil {
		return
	}
	// One that cannot be opened has no harmless words.
	if content, err := c.Open(); err == nil {
		addWordsTo(known, content)
	}
}

func addWordsTo(known redact.Vocabulary, content *helmchart.Chart) {
	known.Learn(textOf(content.Metadata), textOf(content.Values), string(content.Schema))
	for _, template := range content.Templates {
		known.Learn(string(template.Data))
	}
	for _, subchart := range content.Dependencies() {
		addWordsTo(known, subchart)
	}
}

func textOf[Content input.Values | *helmchart.Metadata](content Content) string {
	return string(jsonFile("", content).Data)
}

// SensitiveKeys returns all keys of `values_sensitive`.
func (v Values) SensitiveKeys() redact.Secrets {
	return keysOf(v.secretFiles())
}

func keysOf(value any) (keys []string) {
	switch value := value.(type) {
	case input.Values:
		for key, child := range value {
			keys = append(append(keys, key), keysOf(child)...)
		}
	case []any:
		for _, item := range value {
			keys = append(keys, keysOf(item)...)
		}
	}
	return keys
}

// SecretKeys returns the keys of `values_sensitive` that are data, as in a map from tokens to users: those that
// neither the chart nor the other values have.
func (d Redactor) SecretKeys() redact.Secrets {
	keys := d.values.SensitiveKeys()
	if len(keys) == 0 {
		return nil
	}
	others := d.values
	others.SensitiveFiles = nil
	others.WriteOnlyFile = ""
	others.inherited = nil
	plain, _ := others.Merge(nil)
	plainKeys := keysOf(plain)
	return slices.DeleteFunc(keys, func(key string) bool {
		return redact.IsSecretWord(key) || slices.Contains(plainKeys, key) || d.ofCharts().Knows(key)
	})
}

// Redact returns the merged values with secret values and secret keys hidden, and the secrets that it has hidden.
func (d Redactor) Redact() (input.Values, redact.Secrets) {
	redacted, secrets := d.values.Redact(d.merged, d.inSecrets)
	keys := d.SecretKeys()
	return RedactKeys(redacted, keys), append(secrets, keys...)
}

// RedactKeys returns a copy of values in which some keys are hidden.
func RedactKeys(values input.Values, keys redact.Secrets) input.Values {
	return mapKeys(values, keys, func(string) string { return redact.Hidden })
}

// InNotes redacts a chart's notes. If the values have secrets, only words that the chart or the other values have are
// kept.
func (d Redactor) InNotes(notes string) string {
	redacted, secrets := d.Redact()
	notes = append(secrets, d.inSecrets...).Hide(notes)
	if len(secrets) == 0 || notes == "" {
		return notes
	}
	return d.hideUnknownWords(notes, redacted)
}

func (d Redactor) hideUnknownWords(text string, redacted input.Values) string {
	known := maps.Clone(d.ofCharts())
	known.Learn(textOf(redacted))
	return known.HideUnknownWords(text)
}

// beforeChartsWords matches a message up to the text that a template has given to `fail` or `required`.
var beforeChartsWords = regexp.MustCompile(`(?s)^.*(execution error at \([^)]*\)|error calling (fail|required)): `)

// beforeRenderError matches a message up to the part in which Helm tells why a chart does not render.
var beforeRenderError = regexp.MustCompile(`(?s)^.*?(execution error at \([^)]*\)|template: \S+|parse error \w+ \S+|specifications of the schema)`)

// InMessage hides the secrets in an error or a warning, and treats what a chart has put there as it does notes.
func (d Redactor) InMessage(message string) string {
	redacted, secrets := d.Redact()
	secrets = append(secrets, d.inSecrets...)
	message = secrets.Hide(message)
	// A template or a schema may repeat any value, and sensitive() does not reach a provider.
	if frame := beforeRenderError.FindString(message); frame != "" {
		message = frame + redact.ContentOf(d.merged).Hide(message[len(frame):])
	}
	frame := beforeChartsWords.FindString(message)
	if frame == "" || len(secrets) == 0 {
		return message
	}
	return frame + d.hideUnknownWords(message[len(frame):], redacted)
}

// WithDeclaredDisguised returns the merged values with all that is declared sensitive disguised, or nil if nothing is.
func (d Redactor) WithDeclaredDisguised() input.Values {
	declared := d.values.secretFiles()
	for _, setting := range slices.Concat(d.values.Sensitive, d.values.WriteOnly) {
		_ = setting.applyTo(declared) // Merge reports a bad setting.
	}
	if len(declared) == 0 {
		return nil
	}
	return DisguiseKeys(Disguise(d.merged, leavesOf(mapScalars(declared, func(scalar any) any { return fmt.Sprint(scalar) }))), d.SecretKeys())
}

// DisguiseKeys returns a copy of values in which some keys are replaced by others of the same shape.
func DisguiseKeys(values input.Values, keys redact.Secrets) input.Values {
	return mapKeys(values, keys, disguiseText)
}

// mapKeys returns a copy of a tree with some keys replaced.
func mapKeys[Tree any](tree Tree, keys []string, replace func(key string) string) Tree {
	var mapped any
	switch tree := any(tree).(type) {
	case input.Values:
		branch := make(input.Values, len(tree))
		// Of two that become one, the same must win every time.
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			child := mapKeys(tree[key], keys, replace)
			if slices.Contains(keys, key) {
				key = replace(key)
			}
			branch[key] = child
		}
		mapped = branch
	case []any:
		items := make([]any, len(tree))
		for i, item := range tree {
			items[i] = mapKeys(item, keys, replace)
		}
		mapped = items
	}
	if mapped == nil {
		return tree
	}
	return mapped.(Tree)
}
