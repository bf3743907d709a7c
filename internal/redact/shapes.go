package redact

import "regexp"

var (
	duration = regexp.MustCompile(`^(\d{1,5}(\.\d{1,3})?(ns|us|ms|s|m|h|d|w|y)){1,3}$`)
	quantity = regexp.MustCompile(`^\d{1,5}(\.\d{1,3})?(m|k|%|[KMGTPE]i?B?)$`)
	version  = regexp.MustCompile(`^v?\d{1,4}\.\d{1,3}(\.\d{1,4})?(-(alpha|beta|rc|eksbuild)[.\d]{0,4})?$`)
	image    = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*(:\d+)?(/[a-z0-9._-]+)*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?$`)
)

// HasHarmlessShape tells whether a text is a duration, a quantity with its unit, or a version.
func HasHarmlessShape(text string) bool {
	return duration.MatchString(text) || quantity.MatchString(text) || version.MatchString(text)
}

// IsImage tells whether a text can name a container's image.
func IsImage(text string) bool { return image.MatchString(text) }
