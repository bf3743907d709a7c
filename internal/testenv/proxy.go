package testenv

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Proxy stands before an API server, counts requests, and fails those that a test chooses.
type Proxy struct {
	*httptest.Server
	// Kubeconfig is the path of an admin's kubeconfig for the proxy.
	Kubeconfig string
	Requests   atomic.Int64
	fault      atomic.Pointer[Fault]
}

// Fault returns the status with which to fail a request, or zero to let it pass.
type Fault func(*http.Request) int

// NewProxy starts a proxy for the cluster.
func (c *Cluster) NewProxy() (*Proxy, error) {
	target := httputil.NewSingleHostReverseProxy(must(url.Parse(c.URL)))
	target.Transport = c.env.CA.Transport()
	target.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	p := &Proxy{}
	p.Fail(nil)
	p.Server = c.env.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.Requests.Add(1)
		if fault := *p.fault.Load(); fault != nil {
			if code := fault(r); code != 0 {
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(code)
				_ = json.NewEncoder(w).Encode(metav1.Status{
					TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: int32(code), Message: http.StatusText(code),
				})
				return
			}
		}
		target.ServeHTTP(w, r)
	}))
	name := "proxy-" + portOf(p.Listener.Addr().String())
	p.Kubeconfig = filepath.Join(c.dir, name)
	return p, WriteFiles(c.dir, map[string]string{name: c.KubeconfigFor(p.URL, c.Token)})
}

// Fail sets the fault. Nil lets everything pass.
func (p *Proxy) Fail(fault Fault) { p.fault.Store(&fault) }
