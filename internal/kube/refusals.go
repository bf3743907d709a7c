package kube

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capt-project/terraform-provider-capt/internal/redact"
)

// redactingTransport takes values out of the server's refusal of a write. Only here are the request and the refusal
// both at hand, for Helm's writes too.
type redactingTransport struct{ next http.RoundTripper }

func (t redactingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusBadRequest || request.GetBody == nil {
		return response, err
	}
	if response.Header.Get("Content-Type") == runtime.ContentTypeProtobuf {
		// Only Helm's records are sent so. Their content is compressed, and no edit of the text would leave it readable.
		return response, nil
	}
	body, err := bufferBody(response)
	if err != nil {
		return nil, markNoAnswer(err)
	}
	body = redactRefusal(body, contentOfRequest(request))
	response.Body = io.NopCloser(bytes.NewReader(body))
	response.ContentLength = int64(len(body))
	return response, nil
}

func contentOfRequest(request *http.Request) redact.Content {
	var tree any
	if body, err := request.GetBody(); err == nil {
		text, _ := io.ReadAll(body)         // It is in memory.
		_ = utiljson.Unmarshal(text, &tree) // Of a body that is not JSON, nothing counts as harmless.
	}
	return redact.ContentOf(tree, strings.Split(request.URL.Path, "/")...)
}

func redactRefusal(body []byte, sent redact.Content) []byte {
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil || status.Kind != "Status" {
		return []byte(sent.Hide(string(body)))
	}
	status.Message = sent.Redact(status.Message)
	if status.Details != nil {
		for i, cause := range status.Details.Causes {
			status.Details.Causes[i].Message = sent.Redact(cause.Message)
		}
	}
	encoded, _ := json.Marshal(status) // It came from JSON.
	return encoded
}

// WithoutValuesOf returns a controller's message about an object without the values that the object's author gave it.
func WithoutValuesOf(object *Object, message string) string {
	if message == "" {
		return ""
	}
	metadata, _ := object.Object["metadata"].(Fields)
	authored := Fields{"annotations": metadata["annotations"]}
	for field, content := range object.Object {
		if field != "status" && field != "metadata" {
			authored[field] = content
		}
	}
	return redact.ContentOf(authored, object.GetName(), object.GetNamespace()).Hide(message)
}
