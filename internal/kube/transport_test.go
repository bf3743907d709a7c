package kube

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

func TestCredentialsAreRenewedBeforeTheyAreRejected(t *testing.T) {
	var seen []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { seen = append(seen, r.Header.Get("Authorization")) }))
	defer server.Close()
	renewals := []time.Time{time.Now().Add(-time.Second), time.Now().Add(time.Hour)}
	logins := 0
	client := http.Client{Transport: &renewingTransport{login: func(context.Context) (login, error) {
		logins++
		return login{config: &rest.Config{Host: server.URL, BearerToken: fmt.Sprint(logins)}, renewAt: renewals[logins-1]}, nil
	}}}
	for range 3 {
		response, err := client.Get(server.URL)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	if got := fmt.Sprint(seen); got != "[Bearer 1 Bearer 2 Bearer 2]" {
		t.Fatal(got)
	}
}

// closedOnce is a transport whose kept connection the server has closed.
type closedOnce struct{ requests int }

func (c *closedOnce) RoundTrip(*http.Request) (*http.Response, error) {
	c.requests++
	if c.requests == 1 {
		return nil, &net.OpError{Op: "write", Err: syscall.EPIPE}
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func TestOnlyAReadOutlastsAClosedConnection(t *testing.T) {
	for method, succeeds := range map[string]bool{http.MethodGet: true, http.MethodPost: false} {
		s := &session{transport: &closedOnce{}}
		response, err := s.send(httptest.NewRequest(method, "/api", nil))
		if err == nil {
			response.Body.Close()
		}
		if (err == nil) != succeeds {
			t.Errorf("%s: %v", method, err)
		}
	}
}
