package kube

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"time"
)

// leaderChange matches the API server's answer to a request that etcd dropped while it elected a leader.
var leaderChange = regexp.MustCompile(`etcdserver: leader changed|raft proposal dropped`)

const (
	leaderChangeAttempts = 4
	electionPause        = 250 * time.Millisecond
)

// leaderChangeTransport repeats a request that has failed because etcd was electing a leader.
type leaderChangeTransport struct{ next http.RoundTripper }

func (t leaderChangeTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	canRepeat := request.Body == nil || request.GetBody != nil
	for attempt := 1; ; attempt++ {
		response, err := t.next.RoundTrip(request)
		if err != nil || response.StatusCode != http.StatusInternalServerError {
			return response, err
		}
		body, err := bufferBody(response)
		if err != nil {
			return nil, markNoAnswer(err)
		}
		if !canRepeat || attempt == leaderChangeAttempts || !leaderChange.Match(body) {
			return response, nil
		}
		time.Sleep(time.Duration(attempt) * electionPause)
		request, err = rewound(request)
		if err != nil {
			return nil, err
		}
	}
}

// bufferBody reads a response's body, and leaves it to be read again.
func bufferBody(response *http.Response) ([]byte, error) {
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}

// rewound returns a copy of a request that has been sent, to send again.
func rewound(request *http.Request) (again *http.Request, err error) {
	again = request.Clone(request.Context())
	if request.Body != nil {
		again.Body, err = request.GetBody()
	}
	return again, err
}
