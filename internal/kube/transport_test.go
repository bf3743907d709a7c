package kube

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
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
