package azure

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
)

func TestRecordsComeBackAsTheyWereWritten(t *testing.T) {
	for recordType, value := range map[string]string{
		"A": "192.0.2.1", "AAAA": "2001:db8::1", "CNAME": "b.test.", "PTR": "b.test.", "NS": "b.test.", "MX": "10 b.test.",
		"SRV": "1 2 443 b.test.", "CAA": `0 issue "b.test"`, "TXT": `é "q" ` + strings.Repeat("x", 300),
	} {
		set := dns.Set{Key: dns.Key{Name: "a.test", Type: recordType}, TTL: 60, Values: []string{value}}
		stored, writeErr := toAPI(dns.Change{New: set})
		got, err := fromAPI(set.Key, stored)
		if err != nil || writeErr != nil || !got.Equal(set) {
			t.Errorf("%v came back as %v, %v, %v", set, got, writeErr, err)
		}
	}
}

func TestWhatAnAnswerMeans(t *testing.T) {
	for _, c := range []struct {
		status              int
		body                string
		isAbsent, isPassing bool
	}{
		{status: 404, body: `{"code": "NotFound"}`, isAbsent: true},
		{status: 404, body: `{"error": {"code": "ResourceGroupNotFound"}}`, isAbsent: true},
		{status: 404, body: `{"error": {"code": "SubscriptionNotFound"}}`},
		{status: 409, body: `{"message": "Another operation is pending"}`, isPassing: true},
		{status: 409, body: `{"message": "A CNAME exists"}`},
		{status: 429, isPassing: true},
	} {
		response := &http.Response{StatusCode: c.status, Body: io.NopCloser(strings.NewReader(c.body))}
		if isAbsent(runtime.NewResponseError(response)) != c.isAbsent || isPassing(response, nil) != c.isPassing {
			t.Errorf("%+v", c)
		}
	}
}
