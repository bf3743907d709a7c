package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// publishingTime is how long the schema of a new CRD may take to appear. Some API servers publish none.
const publishingTime = 5 * time.Second

// ConvertTypes gives each scalar the type that the schema of the object's kind asks for, if it can be read as that type.
func (c *Cluster) ConvertTypes(ctx context.Context, object *Object, awaitsSchema bool) error {
	if !mayNeedConversion(object) {
		return nil
	}
	ref := RefOf(object)
	isServed, err := c.Serves(ctx, ref)
	if !isServed {
		return err
	}
	var published Schema
	err = Poll(ctx, publishingTime, func(ctx context.Context) (pending string, err error) {
		published, err = c.Schema(ctx, ref)
		if errors.Is(err, ErrNoSchema) && awaitsSchema {
			return err.Error(), nil
		}
		if err != nil {
			return "", Final(err)
		}
		return "", nil
	})
	if err != nil && !errors.Is(err, ErrNoSchema) && !errors.Is(err, ErrTimeout) {
		return err
	}
	published.convert(object.Object)
	return nil
}

var (
	wholeNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)
	// intOrStringFields are those of the built-in kinds.
	intOrStringFields = []string{"port", "targetPort", "maxSurge", "maxUnavailable", "minAvailable"}
)

// mayNeedConversion tells whether an object has any value that might need another type. It spares most objects the
// download of a schema, which is large.
func mayNeedConversion(object *Object) bool {
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return hasScalar("", object.Object, func(_ string, scalar any) bool {
			text, isText := scalar.(string)
			_, err := strconv.ParseFloat(text, 64)
			isBoolean := text == "true" || text == "false"
			return !isText || err == nil || isBoolean
		})
	}
	isQuotedNumber := func(field string, scalar any) bool {
		text, isText := scalar.(string)
		isNumberOrEmpty := text == "" || wholeNumber.MatchString(text)
		return isText && slices.Contains(intOrStringFields, field) && isNumberOrEmpty
	}
	return hasScalar("", object.Object, isQuotedNumber) || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed) != nil
}

func hasScalar(field string, value any, matches func(field string, scalar any) bool) bool {
	switch value := value.(type) {
	case nil:
		return false
	case Fields:
		for key, child := range value {
			if hasScalar(key, child, matches) {
				return true
			}
		}
		return false
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return hasScalar(field, item, matches) })
	}
	return matches(field, value)
}

// convert changes maps and lists in place, and returns the value.
func (s Schema) convert(value any) any {
	if s.node == nil || value == nil {
		return value
	}
	switch value := value.(type) {
	case Fields:
		for key, child := range value {
			value[key] = s.Field(key).convert(child)
		}
		return value
	case []any:
		for i, item := range value {
			value[i] = s.Items().convert(item)
		}
		return value
	}
	return s.convertScalar(value)
}

func (s Schema) convertScalar(scalar any) any {
	text := fmt.Sprint(scalar)
	if fraction, isFraction := scalar.(float64); isFraction {
		text = strconv.FormatFloat(fraction, 'f', -1, 64)
	}
	// In a CRD, a quantity is an int-or-string with a pattern.
	isIntOrString, _ := s.node.Extensions.GetBool("x-kubernetes-int-or-string")
	isIntOrString = isIntOrString && s.node.Pattern == "" || s.node.Format == "int-or-string"
	is := s.node.Type.Contains
	takesNumber := isIntOrString || is("integer") || is("number")
	switch {
	case text == "" && (takesNumber || is("boolean")):
		// That is how HCL modules say that such a field is not set.
		return nil
	case takesNumber && wholeNumber.MatchString(text):
		whole, _ := strconv.ParseInt(text, 10, 64) // It has at most 18 digits.
		return whole
	case is("number"):
		if fraction, err := json.Number(text).Float64(); err == nil && json.Valid([]byte(text)) {
			return fraction
		}
	case is("boolean") && (text == "true" || text == "false"):
		return text == "true"
	case is("string"):
		return text
	}
	return scalar
}
