package drift

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// This file stands in for a dry run, which a role that may only read cannot make.

// InStoredForm returns an object with its values as the server spells them: 0.5 as "500m", and without the empty ones
// that it drops.
func InStoredForm(object *kube.Object) *kube.Object {
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed) != nil {
		return object
	}
	stored, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return object
	}
	respelled, _ := respell(object.Object, stored).(kube.Fields)
	return &kube.Object{Object: respelled}
}

// respell returns the fields of stated, as stored has them.
func respell(stated, stored any) any {
	switch stated := stated.(type) {
	case kube.Fields:
		storedFields, _ := stored.(kube.Fields)
		respelled := kube.Fields{}
		for key, child := range stated {
			storedChild, isStored := storedFields[key]
			switch {
			case isStored:
				respelled[key] = respell(child, storedChild)
			case !isZero(child):
				respelled[key] = child
			}
		}
		return respelled
	case []any:
		storedItems, _ := stored.([]any)
		respelled := make([]any, len(storedItems))
		for i := range storedItems {
			respelled[i] = respell(stated[i], storedItems[i])
		}
		return respelled
	}
	return stored
}

func isZero(value any) bool {
	fields, isMap := value.(kube.Fields)
	isEmptyMap := isMap && len(fields) == 0
	isZero := value == "" || value == false || value == int64(0)
	return listsNothing(value) || isEmptyMap || isZero
}

// KeepDefaults gives estimate the fields of live that earlier, our last text, never stated. A list that is replaced
// whole loses its defaults in an estimate, and gets them back from the server.
func KeepDefaults(estimate, earlier, live any) {
	switch estimate := estimate.(type) {
	case kube.Fields:
		earlierFields, wasStated := earlier.(kube.Fields)
		liveFields, _ := live.(kube.Fields)
		for key, value := range liveFields {
			if estimate[key] != nil {
				KeepDefaults(estimate[key], earlierFields[key], value)
			} else if wasStated && earlierFields[key] == nil {
				estimate[key] = value
			}
		}
	case []any:
		earlierItems, _ := earlier.([]any)
		liveItems, _ := live.([]any)
		if len(estimate) != len(liveItems) || len(earlierItems) != len(liveItems) {
			return
		}
		for i := range estimate {
			KeepDefaults(estimate[i], earlierItems[i], liveItems[i])
		}
	}
}
