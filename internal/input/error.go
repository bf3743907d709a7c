// Package input reads what users write (YAML, values, certificates) and reports what is wrong with it.
package input

import (
	"errors"
	"fmt"
)

// Error is a fault in the configuration. Trying again cannot help.
type Error struct {
	// Attribute is the path as a user would write it, such as "auth.eks" or "values[1]".
	Attribute string
	Cause     error
}

// Invalid reports a fault in an attribute. The message should give the cause and the fix.
func Invalid(attribute, format string, args ...any) error {
	return &Error{Attribute: attribute, Cause: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return e.Attribute + ": " + e.Cause.Error() }

func (e *Error) Unwrap() error { return e.Cause }

// IsInvalid tells whether err is a fault in the configuration.
func IsInvalid(err error) bool {
	var invalid *Error
	return errors.As(err, &invalid)
}
