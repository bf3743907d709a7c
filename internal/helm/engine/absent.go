package engine

import (
	"net/http"
	"sync/atomic"
)

// knownAbsent stands before the requests for one object, which a list has just shown not to exist. It answers the read
// with which Helm's install checks that: Helm makes one for each object, in turn, and has no flag against it.
type knownAbsent struct {
	next    http.RoundTripper
	wasUsed atomic.Bool
}

func (k *knownAbsent) RoundTrip(request *http.Request) (*http.Response, error) {
	wasUsed := k.wasUsed.Swap(true)
	if wasUsed || request.Method != http.MethodGet {
		return k.next.RoundTrip(request)
	}
	return &http.Response{StatusCode: http.StatusNotFound, Header: http.Header{}, Body: http.NoBody, Request: request}, nil
}
