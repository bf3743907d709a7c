package provider

import (
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// split makes a message's first line the summary, which is all that a Workspace shows.
func split(subject, message string) (summary, detail string) {
	summary, detail, _ = strings.Cut(strings.TrimSpace(message), "\n")
	// A line that ends in a colon has its cause on the next.
	for strings.HasSuffix(summary, ":") && detail != "" {
		var next string
		next, detail, _ = strings.Cut(detail, "\n")
		summary += " " + strings.TrimSpace(next)
	}
	if subject != "" {
		summary = subject + ": " + summary
	}
	return summary, detail
}

// report adds err, if there is one, and tells whether there was.
func report(diags *diag.Diagnostics, subject string, err error) (failed bool) {
	if err == nil {
		return false
	}
	summary, detail := split(subject, err.Error())
	if invalid := new(input.Error); errors.As(err, &invalid) {
		root := invalid.Attribute[:strings.IndexAny(invalid.Attribute+".", ".[")]
		diags.AddAttributeError(path.Root(root), summary, detail)
	} else {
		diags.AddError(summary, detail)
	}
	return true
}

func warn(diags *diag.Diagnostics, subject string, messages ...string) {
	for _, message := range messages {
		diags.AddWarning(split(subject, message))
	}
}
