package eks

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// callSTS makes one request to a server that answers with handler.
func callSTS(t *testing.T, access *AWS, handler http.HandlerFunc) error {
	server := httptest.NewServer(handler)
	defer server.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "",
	} {
		t.Setenv(name, value)
	}
	cfg, err := access.GlobalConfig(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	_, err = sts.NewFromConfig(cfg).GetCallerIdentity(t.Context(), &sts.GetCallerIdentityInput{})
	return err
}

func TestSilentPeerEndsARequest(t *testing.T) {
	access := New(Settings{})
	access.answerTime = 20 * time.Millisecond
	err := callSTS(t, access, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	if failed, ok := errors.AsType[*url.Error](err); !ok || !failed.Timeout() {
		t.Fatal(err)
	}
}

func TestThrottlingIsOutlasted(t *testing.T) {
	var requests atomic.Int64
	err := callSTS(t, New(Settings{}), func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) <= 3 {
			http.Error(w, "<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>", http.StatusBadRequest)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestRoleIsAssumedAsAsked(t *testing.T) {
	access := New(Settings{RoleARN: "arn:aws:iam::123456789012:role/other", ExternalID: "agreed", SessionName: "fleet"})
	err := callSTS(t, access, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "<ErrorResponse><Error><Code>"+r.FormValue("ExternalId")+"."+r.FormValue("RoleSessionName")+"</Code></Error></ErrorResponse>", http.StatusForbidden)
	})
	if !strings.Contains(fmt.Sprint(err), "agreed.fleet") {
		t.Fatal(err)
	}
}
