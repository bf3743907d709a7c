package azure

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

type complaint struct{ Code, Message string }

// complaintIn reads an error, which Resource Manager nests and Azure DNS does not.
func complaintIn(response *http.Response) complaint {
	var body struct {
		complaint
		Error complaint
	}
	payload, _ := runtime.Payload(response)
	_ = json.Unmarshal(payload, &body) // Without a body, the status has to do.
	return cmp.Or(body.Error, body.complaint)
}

func answerIn(err error) (status int, said complaint) {
	if answer := new(azcore.ResponseError); errors.As(err, &answer) {
		return answer.StatusCode, complaintIn(answer.RawResponse)
	}
	return 0, said
}

func statusOf(err error) int {
	status, _ := answerIn(err)
	return status
}

// brief rewords an SDK error so that its first line has the cause, and not the request.
func brief(err error) error {
	if status, said := answerIn(err); status != 0 {
		return fmt.Errorf("azure answered %d %s: %s", status, said.Code, said.Message)
	}
	return err
}

// isOtherKind tells whether a listing failed as that of the unused kind of zone does: the two have separate roles,
// and some subscriptions answer 400.
func isOtherKind(err error) bool {
	return statusOf(err) == http.StatusForbidden || statusOf(err) == http.StatusBadRequest
}

// isAbsent tells whether an error means that the record set does not exist. The 404 of a subscription that the login no
// longer sees does not.
func isAbsent(err error) bool {
	status, said := answerIn(err)
	return status == http.StatusNotFound && slices.Contains([]string{"NotFound", "ResourceNotFound", "ParentResourceNotFound", "ResourceGroupNotFound"}, said.Code)
}

// isPassing tells whether a request is worth repeating: by the SDK's own rule, or because the zone is busy with another
// operation.
func isPassing(response *http.Response, err error) bool {
	if err != nil {
		return true
	}
	if response.StatusCode == http.StatusConflict {
		return strings.Contains(strings.ToLower(complaintIn(response).Message), "another operation is pending")
	}
	return runtime.HasStatusCode(response, http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout)
}
