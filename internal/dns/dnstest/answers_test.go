package dnstest_test

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	miekg "github.com/miekg/dns"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/dns/rfc2136"
	"github.com/capt-project/terraform-provider-capt/internal/dns/route53"
)

func TestAzuresOddAnswers(t *testing.T) {
	zone := newZoneName()
	env.Azure.AddZone(zone, false)
	apply := func(t *testing.T, name string) dns.Outcome {
		outcome, err := managerOf(newAzure()).Apply(t.Context(), address(name+"."+zone), nil)
		if err != nil {
			t.Fatal(err)
		}
		return outcome
	}
	t.Run("400 for the other kind of zone", func(t *testing.T) {
		env.Azure.RefusesPrivate.Store(true)
		defer env.Azure.RefusesPrivate.Store(false)
		apply(t, "a")
	})
	t.Run("another operation is pending", func(t *testing.T) {
		env.Azure.Busy.Store(2)
		defer env.Azure.Busy.Store(0)
		apply(t, "b")
	})
	t.Run("a flat error", func(t *testing.T) {
		apply(t, "c")
		wantError(t, newAzure(), dns.Request{FQDN: "c." + zone, Type: "CNAME", RData: []string{"example.test."}, Strict: true}, "a CNAME cannot share its name")
	})
	t.Run("a lost subscription is no absent record", func(t *testing.T) {
		holdings := apply(t, "d").Holdings
		env.Azure.Lost.Store(true)
		defer env.Azure.Lost.Store(false)
		if _, err := managerOf(newAzure()).Remove(t.Context(), address("d."+zone), holdings); !strings.Contains(fmt.Sprint(err), "SubscriptionNotFound") {
			t.Fatal(err)
		}
	})
}

func TestAzureReadsAZoneByOneList(t *testing.T) {
	const sets = 120
	for _, isPrivate := range []bool{false, true} {
		zone := newZoneName()
		env.Azure.AddZone(zone, isPrivate)
		due := map[string]dns.Request{}
		for i := range sets {
			due[fmt.Sprint(i)] = address(fmt.Sprintf("r%d.%s", i, zone))
		}
		holdings := map[string][]dns.Holding{}
		readsOfAnApply := func() int64 {
			before := env.Azure.SetReads.Load()
			for key, result := range managerOf(newAzure()).ApplyAll(t.Context(), dns.Bulk{Due: due, Holdings: maps.Clone(holdings)}) {
				if result.Err != nil {
					t.Fatal(result.Err)
				}
				holdings[key] = result.Holdings
			}
			return env.Azure.SetReads.Load() - before
		}
		// Two sets are read alone, and the whole zone has two pages.
		if first, second := readsOfAnApply(), readsOfAnApply(); first != 3 || second != 4 {
			t.Errorf("private: %t: %d reads of an empty zone, and %d of a full one", isPrivate, first, second)
		}
		env.Azure.ForbidsLists.Store(true)
		reads := readsOfAnApply()
		env.Azure.ForbidsLists.Store(false)
		if reads != sets {
			t.Errorf("private: %t: %d reads without the right to list", isPrivate, reads)
		}
	}
}

func TestRoute53SplitsNoBatchForAnErrorOfTheZoneOrAccount(t *testing.T) {
	for _, code := range []string{"Throttling", "AccessDenied", "NoSuchHostedZone", "ExpiredToken", "InvalidClientTokenId"} {
		t.Run(code, func(t *testing.T) { testRoute53KeepsABatchWhole(t, code) })
	}
}

func testRoute53KeepsABatchWhole(t *testing.T, code string) {
	zone := newZoneName()
	env.AWS.Route53.AddZone(zone, false)
	var writes atomic.Int64
	server := env.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			env.AWS.ServeHTTP(w, r)
			return
		}
		writes.Add(1)
		http.Error(w, "<Response><Error><Code>"+code+"</Code></Error></Response>", http.StatusBadRequest)
	}))
	manager := managerOf(route53.New(func(context.Context) (aws.Config, error) {
		return aws.Config{
			Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("a", "b", ""),
			Retryer: func() aws.Retryer { return aws.NopRetryer{} },
		}, nil
	}))
	const sets = 8
	var writers sync.WaitGroup
	for i := range sets {
		writers.Go(func() { _, _ = manager.Apply(t.Context(), address(fmt.Sprintf("r%d.%s", i, zone)), nil) })
	}
	writers.Wait()
	if writes.Load() == 0 || writes.Load() > sets {
		t.Fatalf("%d sets took %d writes", sets, writes.Load())
	}
}

func TestFailingParentDoesNotHideItsChild(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := &miekg.Server{Listener: listener, Handler: miekg.HandlerFunc(func(w miekg.ResponseWriter, request *miekg.Msg) {
		reply := new(miekg.Msg).SetRcode(request, miekg.RcodeServerFailure)
		if strings.HasSuffix(request.Question[0].Name, "child.test.") {
			reply.Rcode = miekg.RcodeSuccess
			reply.Authoritative = true
			reply.Ns = []miekg.RR{must(miekg.NewRR("child.test. SOA ns. admin. 1 1 1 1 1"))}
		}
		_ = w.WriteMsg(reply)
	})}
	go func() { _ = server.ActivateAndServe() }()
	defer listener.Close()
	driver := must(rfc2136.New(rfc2136.Settings{Server: listener.Addr().String()}))
	if zones, err := driver.Zones(t.Context(), "host.child.test"); err != nil || len(zones) != 1 {
		t.Fatal(zones, err)
	}
	if _, err := driver.Zones(t.Context(), "host.other.test"); err == nil {
		t.Fatal("a failure passed for no zone")
	}
}
