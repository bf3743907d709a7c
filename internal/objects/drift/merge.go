package drift

import (
	"errors"
	"reflect"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/capt-project/terraform-provider-capt/internal/kube"
)

// Merged returns live with the fields of target, and without those that only earlier has, as Helm's patch leaves it.
// It knows nothing of the server's defaults. With onlyEdits, what earlier and target agree on stays as live has it.
func Merged(earlier, target, live *kube.Object, onlyEdits bool) (*kube.Object, error) {
	from, fromErr := earlier.MarshalJSON()
	to, toErr := target.MarshalJSON()
	current, currentErr := live.MarshalJSON()
	if err := errors.Join(fromErr, toErr, currentErr); err != nil {
		return nil, err
	}
	merge := mergeWholeLists
	if onlyEdits {
		merge = mergeEdits
	} else if typed, err := scheme.Scheme.New(target.GroupVersionKind()); err == nil {
		merge = func(from, to, current []byte) ([]byte, error) {
			listKeys, err := strategicpatch.NewPatchMetaFromStruct(typed)
			if err != nil {
				return nil, err
			}
			return mergeByListKeys(from, to, current, listKeys)
		}
	}
	result, err := merge(from, to, current)
	if err != nil {
		return nil, err
	}
	object := new(kube.Object)
	return object, object.UnmarshalJSON(result)
}

func mergeByListKeys(from, to, current []byte, listKeys strategicpatch.LookupPatchMeta) ([]byte, error) {
	patch, err := strategicpatch.CreateThreeWayMergePatch(from, to, current, listKeys, true)
	if err != nil {
		return nil, err
	}
	return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(current, patch, listKeys)
}

func mergeWholeLists(from, to, current []byte) ([]byte, error) {
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(from, to, current)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(current, patch)
}

func mergeEdits(from, to, current []byte) ([]byte, error) {
	patch, err := jsonpatch.CreateMergePatch(from, to)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(current, patch)
}

// MergePatch returns what turns live into next, or nil if they are the same.
func MergePatch(live, next *kube.Object) (patch kube.Fields, err error) {
	if reflect.DeepEqual(next, live) {
		return nil, nil
	}
	from, fromErr := live.MarshalJSON()
	to, toErr := next.MarshalJSON()
	encoded, err := jsonpatch.CreateMergePatch(from, to)
	if err := errors.Join(fromErr, toErr, err); err != nil {
		return nil, err
	}
	return patch, utiljson.Unmarshal(encoded, &patch)
}
