package redact

import (
	"regexp"
)

const secretWords = `(password|passwd|passphrase|_pass|_pwd|token|secret|(api|access|private|secret|license)[_-]?key)`

var (
	secretKey     = regexp.MustCompile(`(?i)` + secretWords + `$`)
	secretWord    = regexp.MustCompile(`(?i)^` + secretWords + `$`)
	secretSetting = regexp.MustCompile(`(?i)` + secretWords + `["']?\s*[:=]\s*\S|://[^/\s:@]*:[^/\s@]+@`)
)

// IsSecretKey tells whether a key ends like "password", so that what is under it counts as a secret everywhere.
func IsSecretKey(key string) bool { return secretKey.MatchString(key) }

// IsSecretWord tells whether a key is just a word such as "password", and so no secret itself.
func IsSecretWord(key string) bool { return secretWord.MatchString(key) }

// HasSecretSetting tells whether a text sets such a key, as a line of a file or an argument does, or has a URL with a login.
func HasSecretSetting(text string) bool { return secretSetting.MatchString(text) }
