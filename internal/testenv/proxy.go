package testenv

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Proxy stands before an API server, counts requests, and fails those that a test chooses.
type Proxy struct {
	*httptest.Server
	// Kubeconfig is the path of an admin's kubeconfig for the proxy.
	Kubeconfig string
	Requests   atomic.Int64
	// Bytes counts those of the answers.
	Bytes atomic.Int64
	// Delay is added to each request. Set it before the first.
	Delay time.Duration
	// Saying is the message of a failure. Set it before the first.
	Saying   string
	Withheld chan struct{}
	fault    atomic.Pointer[Fault]
	// Observe, if it is set, sees each request that passes the fault. Set it before the first.
	Observe func(*http.Request)
	// underWay has the cancel function of each request that is being served.
	underWay sync.Map
}

// Fault returns the status with which to fail a request, or zero to let it pass.
type Fault func(*http.Request) int

// These faults let the API server carry the request out, and keep its reply from the client.
const (
	// LoseReply breaks the stream.
	LoseReply = -1
	// WithholdReply sends on Withheld and then stays silent, so that a test can kill the client at that very point.
	WithholdReply = -2
)

// Reset breaks the connection before the API server sees the request.
const Reset = -3

// NewProxy starts a proxy for the cluster.
func (c *Cluster) NewProxy() (*Proxy, error) {
	target := httputil.NewSingleHostReverseProxy(must(url.Parse(c.URL)))
	target.Transport = c.env.CA.Transport()
	target.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	p := &Proxy{Withheld: make(chan struct{}, 1)}
	p.Mend()
	target.ModifyResponse = func(response *http.Response) error {
		response.Body = countedBody{response.Body, &p.Bytes}
		return nil
	}
	p.Server = c.env.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.Requests.Add(1)
		time.Sleep(p.Delay)
		ctx, abort := context.WithCancel(r.Context())
		r = r.WithContext(ctx)
		p.underWay.Store(r, abort)
		defer p.underWay.Delete(r)
		defer abort()
		code := (*p.fault.Load())(r)
		if p.Observe != nil && code <= 0 && code != Reset {
			p.Observe(r)
		}
		switch code {
		case 0:
			target.ServeHTTP(w, r)
		case Reset:
			p.CloseClientConnections()
		case LoseReply, WithholdReply:
			target.ServeHTTP(httptest.NewRecorder(), r)
			if code == WithholdReply {
				p.Withheld <- struct{}{}
				<-r.Context().Done()
			}
			panic(http.ErrAbortHandler)
		default:
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(code)
			_ = json.NewEncoder(w).Encode(metav1.Status{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: int32(code), Message: cmp.Or(p.Saying, http.StatusText(code)),
			})
		}
	}))
	name := "proxy-" + portOf(p.Listener.Addr().String())
	p.Kubeconfig = filepath.Join(c.dir, name)
	return p, WriteFiles(c.dir, map[string]string{name: c.KubeconfigFor(p.URL, c.Token)})
}

// Forward has the cluster answer a request as its admin's.
func (c *Cluster) Forward(w http.ResponseWriter, r *http.Request) {
	target := httputil.NewSingleHostReverseProxy(must(url.Parse(c.URL)))
	transport := c.env.CA.Transport()
	defer transport.CloseIdleConnections()
	target.Transport = transport
	r.Header.Set("Authorization", "Bearer "+c.Token)
	target.ServeHTTP(w, r)
}

// AbortRequests ends those under way, and keeps the connections. Providers in one process share those, so closing them
// would also break the first request of the next run, which a real kill cannot.
func (p *Proxy) AbortRequests() {
	for _, abort := range p.underWay.Range {
		abort.(context.CancelFunc)()
	}
}

type countedBody struct {
	io.ReadCloser
	bytes *atomic.Int64
}

func (b countedBody) Read(buffer []byte) (int, error) {
	count, err := b.ReadCloser.Read(buffer)
	b.bytes.Add(int64(count))
	return count, err
}

// Test is the part of a test that a fault reports to.
type Test interface {
	Cleanup(func())
	Errorf(format string, args ...any)
}

// Fail sets the fault, and fails the test if that never fires.
func (p *Proxy) Fail(t Test, fault Fault) {
	fired := p.TryToFail(fault)
	t.Cleanup(func() {
		if !fired.Load() {
			t.Errorf("a fault never fired")
		}
	})
}

// TryToFail sets a fault that may not fire, and leaves it to the caller to look.
func (p *Proxy) TryToFail(fault Fault) (fired *atomic.Bool) {
	fired = new(atomic.Bool)
	p.fault.Store(new(Fault(func(r *http.Request) int {
		code := fault(r)
		if code != 0 {
			fired.Store(true)
		}
		return code
	})))
	return fired
}

// Watch lets everything pass, each request after a call of see.
func (p *Proxy) Watch(see func(*http.Request)) {
	p.TryToFail(func(r *http.Request) int {
		see(r)
		return 0
	})
}

// Mend lets everything pass.
func (p *Proxy) Mend() { p.Watch(func(*http.Request) {}) }
