package azure

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/dns/armdns"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"
	"golang.org/x/sync/semaphore"

	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Settings is the provider's `dns.azure`.
type Settings struct {
	SubscriptionID string `tfsdk:"subscription_id"`
	ResourceGroup  string `tfsdk:"resource_group"`
	TenantID       string `tfsdk:"tenant_id"`
	ClientID       string `tfsdk:"client_id"`
	ClientSecret   string `tfsdk:"client_secret"`
	Endpoint       string `tfsdk:"resource_manager_endpoint"`
	AuthorityHost  string `tfsdk:"authority_host"`
}

func (s Settings) validate() error {
	switch {
	case s.SubscriptionID == "":
		return input.Invalid("dns.azure.subscription_id", "this is empty; give the subscription that holds the zones")
	case s.ClientSecret != "" && (s.TenantID == "" || s.ClientID == ""):
		return input.Invalid("dns.azure.client_secret", "this needs tenant_id and client_id; set both")
	case s.ClientSecret == "" && s.ClientID != "":
		return input.Invalid("dns.azure.client_id", "this needs client_secret; for a managed or workload identity set AZURE_CLIENT_ID instead")
	case s.Endpoint != "":
		return input.Endpoint("dns.azure.resource_manager_endpoint", s.Endpoint)
	}
	return nil
}

// retries outlasts Azure's per-minute limits. By default the SDK gives up when asked to wait over a minute.
var retries = policy.RetryOptions{MaxRetries: 5, RetryDelay: 200 * time.Millisecond, MaxRetryDelay: 2 * time.Minute, TryTimeout: time.Minute, ShouldRetry: isPassing}

// maxRequests bounds those under way, also while they wait to be retried. Azure DNS has no batches.
const maxRequests = 10

type limiter struct{ *semaphore.Weighted }

func (l limiter) Do(request *policy.Request) (*http.Response, error) {
	if err := l.Acquire(request.Raw().Context(), 1); err != nil {
		return nil, err
	}
	defer l.Release(1)
	return request.Next()
}

func (s Settings) connect() (services, error) {
	options := &arm.ClientOptions{DisableRPRegistration: true, ClientOptions: policy.ClientOptions{
		Retry: retries, PerCallPolicies: []policy.Policy{limiter{semaphore.NewWeighted(maxRequests)}},
	}}
	if s.Endpoint != "" {
		options.Cloud.Services = map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: s.Endpoint, Audience: s.Endpoint}}
	}
	credential, err := s.credential()
	if err != nil {
		return services{}, fmt.Errorf("logging in to Azure: %w", err)
	}
	public, publicErr := armdns.NewClientFactory(s.SubscriptionID, credential, options)
	private, privateErr := armprivatedns.NewClientFactory(s.SubscriptionID, credential, options)
	return services{public: publicService{public}, private: privateService{private}}, errors.Join(publicErr, privateErr)
}

func (s Settings) credential() (azcore.TokenCredential, error) {
	options := azcore.ClientOptions{Cloud: cloud.Configuration{ActiveDirectoryAuthorityHost: s.AuthorityHost}}
	// Instance discovery would ask the public cloud about another cloud's authority.
	otherCloud := cmp.Or(s.AuthorityHost, s.Endpoint) != ""
	if s.ClientSecret != "" {
		return azidentity.NewClientSecretCredential(s.TenantID, s.ClientID, s.ClientSecret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: otherCloud})
	}
	return azidentity.NewDefaultAzureCredential(
		&azidentity.DefaultAzureCredentialOptions{ClientOptions: options, TenantID: s.TenantID, DisableInstanceDiscovery: otherCloud})
}
