package kube

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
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

func TestOnlyAReadOutlastsABrokenConnection(t *testing.T) {
	breakages := map[string]func(http.ResponseWriter){
		"before the answer": func(http.ResponseWriter) {},
		"within the body": func(w http.ResponseWriter) {
			_, _ = io.WriteString(w, "who")
			_ = http.NewResponseController(w).Flush()
		},
	}
	for name, breakOff := range breakages {
		for method, succeeds := range map[string]bool{http.MethodGet: true, http.MethodPost: false} {
			var requests atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if requests.Add(1) == 1 {
					breakOff(w)
					panic(http.ErrAbortHandler)
				}
				_, _ = io.WriteString(w, "whole")
			}))
			request, _ := http.NewRequest(method, server.URL, nil)
			var body []byte
			response, err := (&session{transport: server.Client().Transport}).send(request)
			if err == nil {
				body, err = io.ReadAll(response.Body)
				response.Body.Close()
			}
			server.Close()
			if (err == nil && string(body) == "whole") != succeeds {
				t.Errorf("%s, broken %s: %q, %v", method, name, body, err)
			}
		}
	}
}
