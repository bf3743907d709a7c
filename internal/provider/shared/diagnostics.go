package shared

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// split divides a message into a summary, which is its first line and all that a Workspace shows, and the detail.
func split(subject, message string) (summary, detail string) {
	summary, detail, _ = strings.Cut(strings.TrimSpace(redact.Scrub(message)), "\n")
	// A line that ends in a colon has its cause on the next.
	for strings.HasSuffix(summary, ":") && detail != "" {
		var next string
		next, detail, _ = strings.Cut(detail, "\n")
		summary += " " + strings.TrimSpace(next)
	}
	namesSubject := strings.HasPrefix(summary, subject+" ") || strings.HasPrefix(summary, subject+":")
	if subject != "" && !namesSubject {
		summary = subject + ": " + summary
	}
	return summary, detail
}

// Report adds err, if there is one. It gives Terraform no attribute path: the message names the attribute, and with a
// path Terraform would quote its source lines, secrets and all.
func Report(diags *diag.Diagnostics, subject string, err error) {
	if err != nil {
		diags.AddError(split(subject, err.Error()))
	}
}

func Warn(diags *diag.Diagnostics, subject string, messages ...string) {
	for _, message := range messages {
		diags.AddWarning(split(subject, message))
	}
}

// Summary returns the part of an error that a Workspace shows.
func Summary(err error) string {
	summary, _ := split("", err.Error())
	return summary
}
