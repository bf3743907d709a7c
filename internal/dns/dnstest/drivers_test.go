package dnstest_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	miekg "github.com/miekg/dns"

	"github.com/capt-project/terraform-provider-capt/internal/aws/eks"
	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/dns/azure"
	"github.com/capt-project/terraform-provider-capt/internal/dns/dnstest"
	"github.com/capt-project/terraform-provider-capt/internal/dns/rfc2136"
	"github.com/capt-project/terraform-provider-capt/internal/dns/route53"
	"github.com/capt-project/terraform-provider-capt/internal/testenv"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/awsfake"
	"github.com/capt-project/terraform-provider-capt/internal/testenv/azurefake"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	env = must(testenv.New())
	_ = os.Setenv("SSL_CERT_FILE", env.CA.File)
	// The zones under test are then on a second page.
	for i := range 120 {
		env.AWS.Route53.AddZone(fmt.Sprintf("filler%d.test", i), false)
		env.Azure.AddZone(fmt.Sprintf("filler%d.test", i), false)
	}
	code := m.Run()
	env.Close()
	os.Exit(code)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var zones atomic.Int64

// newZoneName keeps tests apart, and a repeated test from its own earlier records.
func newZoneName() string { return fmt.Sprintf("zone%d.test", zones.Add(1)) }

func driverFor(bind *testenv.BIND) dns.Driver {
	return must(rfc2136.New(rfc2136.Settings{Server: bind.Address, KeyName: bind.KeyName, KeySecret: bind.KeySecret}))
}

func newRoute53() dns.Driver {
	return route53.New(func(context.Context) (aws.Config, error) {
		return aws.Config{
			Region: "us-east-1", BaseEndpoint: &env.AWSURL, Credentials: credentials.NewStaticCredentialsProvider(awsfake.AccessKey, awsfake.SecretKey, ""),
			Retryer: eks.NewRetryer,
		}, nil
	})
}

func newAzure() dns.Driver {
	return must(azure.New(azure.Settings{
		SubscriptionID: azurefake.Subscription, ResourceGroup: azurefake.Group, Endpoint: env.AzureURL, AuthorityHost: env.AzureURL,
		TenantID: azurefake.Tenant, ClientID: azurefake.ClientID, ClientSecret: azurefake.ClientSecret,
	}))
}

func managerOf(driver dns.Driver) *dns.Manager {
	return dns.NewManager(map[string]dns.Driver{"tested": driver}, 0)
}

func TestConformance(t *testing.T) {
	public := newZoneName()
	private := newZoneName()
	bind := must(env.NewBIND())
	env.AWS.Route53.AddZone(public, false)
	env.AWS.Route53.AddZone(private, true)
	env.Azure.AddZone(public, false)
	env.Azure.AddZone(private, true)
	for name, backend := range map[string]dnstest.Backend{
		"bind":            {Zone: testenv.Zone, NewDriver: func() dns.Driver { return driverFor(bind) }, MaxValues: 100},
		"route53":         {Zone: public, NewDriver: newRoute53, MaxValues: 400},
		"route53 private": {Zone: private, NewDriver: newRoute53, MaxValues: 400},
		"azure":           {Zone: public, NewDriver: newAzure, MaxValues: 20, Lacks: []string{"HTTPS", "SVCB"}},
		"azure private":   {Zone: private, NewDriver: newAzure, MaxValues: 20, Lacks: []string{"NS", "CAA", "HTTPS", "SVCB"}},
	} {
		env.AWS.Route53.Throttle.Store(4)
		env.Azure.Throttle.Store(4)
		t.Run(name, func(t *testing.T) { dnstest.Run(t, backend) })
	}
}

func address(name string) dns.Request {
	return dns.Request{FQDN: name, Type: "A", RData: []string{"192.0.2.1"}, Strict: true}
}

func wantError(t *testing.T, driver dns.Driver, request dns.Request, text string) {
	t.Helper()
	if _, err := managerOf(driver).Apply(t.Context(), request, nil); err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("%s gave %v, want %q", request.FQDN, err, text)
	}
}

func TestBINDWritesThatWouldNeverBeServed(t *testing.T) {
	bind := must(env.NewBIND())
	if err := bind.Add(testenv.Zone, "away.example.test. 60 NS ns.example."); err != nil {
		t.Fatal(err)
	}
	wantError(t, driverFor(bind), address("host.away.example.test"), "is delegated to other servers")
	request := address("host." + testenv.ChildZone)
	request.ZoneHint = testenv.Zone
	wantError(t, driverFor(bind), request, "would never be served")
	wantError(t, driverFor(bind), address("host."+testenv.LockedZone), "REFUSED")
	wrongKey := must(rfc2136.New(rfc2136.Settings{Server: bind.Address, KeyName: "terraform.", KeySecret: "d3Jvbmc="}))
	wantError(t, wrongKey, address("host.example.test"), "NOTAUTH; check key_name")
}

func TestBINDDelegatesToAZoneOfItsOwn(t *testing.T) {
	request := dns.Request{FQDN: testenv.ChildZone, Type: "NS", RData: []string{"ns.example."}, ZoneHint: testenv.Zone, Strict: true}
	bind := must(env.NewBIND())
	first := must(managerOf(driverFor(bind)).Apply(t.Context(), request, nil))
	if second := must(managerOf(driverFor(bind)).Apply(t.Context(), request, first.Holdings)); len(first.Changes) != 1 || len(second.Changes) != 0 {
		t.Fatalf("the applies made %q and %q", first.Changes, second.Changes)
	}
}

func TestIgnoredUpdateIsAFailure(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := &miekg.Server{Listener: listener, MsgAcceptFunc: func(miekg.Header) miekg.MsgAcceptAction { return miekg.MsgAccept }}
	server.Handler = miekg.HandlerFunc(func(w miekg.ResponseWriter, request *miekg.Msg) {
		reply := new(miekg.Msg).SetReply(request)
		reply.Authoritative = true
		if strings.HasSuffix(request.Question[0].Name, "deaf.test.") {
			reply.Ns = []miekg.RR{must(miekg.NewRR("deaf.test. SOA ns. admin. 1 1 1 1 1"))}
		}
		_ = w.WriteMsg(reply)
	})
	go func() { _ = server.ActivateAndServe() }()
	defer listener.Close()
	wantError(t, must(rfc2136.New(rfc2136.Settings{Server: listener.Addr().String()})), address("host.deaf.test"), "acknowledged the update of host.deaf.test/A but ignored it")
}

func TestRoute53SharesRequests(t *testing.T) {
	fake := env.AWS.Route53
	zone := newZoneName()
	id := fake.AddZone(zone, false)
	var sets []awsfake.RecordSet
	for i := range 10000 {
		sets = append(sets, awsfake.RecordSet{Name: fmt.Sprintf("r%05d.%s.", i, zone), Type: "A", TTL: new(int64(300)), Records: []awsfake.Record{{Value: "192.0.2.1"}}})
	}
	fake.Put(id, sets...)
	fake.Throttle.Store(0)
	fake.Listed.Store(0)
	holding := must(managerOf(newRoute53()).Import(t.Context(), dns.Key{Name: "r05000." + zone, Type: "A"}, ""))
	if listed := fake.Listed.Load(); listed != 1 {
		t.Fatalf("reading one set listed %d", listed)
	}
	manager := managerOf(newRoute53())
	for i := 9999; i >= 0; i-- {
		holding.Key.Name = fmt.Sprintf("r%05d.%s", i, zone)
		if !must(manager.Read(t.Context(), holding)).Exists() {
			t.Fatalf("%s is missing", holding.Key)
		}
	}
	if listed := fake.Listed.Load(); listed > 25000 {
		t.Fatalf("reading every set backwards listed %d", listed)
	}
}

func TestRoute53BadWriteSparesItsBatch(t *testing.T) {
	zone := newZoneName()
	id := env.AWS.Route53.AddZone(zone, false)
	env.AWS.Route53.Put(id, awsfake.RecordSet{Name: "r0." + zone + ".", Type: "CNAME"}, awsfake.RecordSet{Name: "r1." + zone + ".", Type: "A", SetIdentifier: "blue"})
	manager := managerOf(newRoute53())
	faults := make([]error, 8)
	var writers sync.WaitGroup
	for i := range faults {
		writers.Go(func() { _, faults[i] = manager.Apply(t.Context(), address(fmt.Sprintf("r%d.%s", i, zone)), nil) })
	}
	writers.Wait()
	if got := fmt.Sprint(faults); !strings.Contains(got, "conflicts with other records") || !strings.Contains(got, "routing policy") || strings.Count(got, "<nil>") != 6 {
		t.Fatal(got)
	}
}
