package kube

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// renewingTransport logs in again when credentials age or are rejected, so that an apply can outlive them.
type renewingTransport struct {
	login func(context.Context) (login, error)

	mu      sync.Mutex
	current *session
}

type session struct {
	login
	transport http.RoundTripper
}

// session returns a session other than rejected that is not due for renewal.
func (t *renewingTransport) session(ctx context.Context, rejected *session) (*session, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.current; s != nil && s != rejected && !isDue(s.renewAt) {
		return s, nil
	}
	fresh, err := t.login(ctx)
	if err != nil {
		return nil, err
	}
	// Compressing costs both ends more than it saves on answers of this size.
	fresh.config.DisableCompression = true
	transport, err := rest.TransportFor(fresh.config)
	if err != nil {
		return nil, err
	}
	t.current = &session{login: fresh, transport: transport}
	return t.current, nil
}

func (t *renewingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	first, err := t.session(request.Context(), nil)
	if err != nil {
		return nil, err
	}
	response, err := first.send(request)
	canRepeat := request.Body == nil || request.GetBody != nil
	if err != nil || response.StatusCode != http.StatusUnauthorized || !canRepeat {
		return response, err
	}
	second, loginErr := t.session(request.Context(), first)
	if loginErr != nil || second.config.Host != first.config.Host {
		return response, nil
	}
	_ = response.Body.Close()
	retry, err := rewound(request)
	if err != nil {
		return nil, err
	}
	return second.send(retry)
}

// readAttempts is above two because every connection that is kept to a server may have broken at once.
const readAttempts = 3

// send repeats a read whose connection has broken. A write is not repeated, since it may have been made.
func (s *session) send(request *http.Request) (response *http.Response, err error) {
	if request.Method != http.MethodGet || request.URL.Query().Has("watch") {
		response, err = s.transport.RoundTrip(request)
		return response, markNoAnswer(err)
	}
	for range readAttempts {
		response, err = s.readWhole(request)
		if err == nil || request.Context().Err() != nil || isAboutDialling(err) {
			break
		}
	}
	return response, markNoAnswer(err)
}

// readWhole returns only once the body has arrived, so that a connection which breaks within it fails here.
func (s *session) readWhole(request *http.Request) (*http.Response, error) {
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if _, err := bufferBody(response); err != nil {
		return nil, err
	}
	return response, nil
}

// isAboutDialling tells whether a connection could not be made, as opposed to having broken.
func isAboutDialling(err error) bool {
	opErr, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork && opErr.Op == "dial"
}

// writeWatcher notes the first request that may change anything, whoever sends it.
type writeWatcher struct {
	next       http.RoundTripper
	hasWritten *atomic.Bool
}

func (w writeWatcher) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") {
		w.hasWritten.Store(true)
	}
	return w.next.RoundTrip(request)
}

// boundTransport ends requests with a context, for libraries that pass none of their own.
type boundTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

// requestTimeout is the API server's own limit for one request.
const requestTimeout = time.Minute

func (t boundTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	stop := context.AfterFunc(t.ctx, cancel)
	release := func() { stop(); cancel() }
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		release()
		if errors.Is(t.ctx.Err(), context.DeadlineExceeded) {
			err = &noAnswerError{cause: t.ctx.Err()}
		}
		return nil, err
	}
	response.Body = releasingBody{ReadCloser: response.Body, release: release}
	return response, nil
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

// isDue tells whether a time has come. The zero time never does.
func isDue(at time.Time) bool { return !at.IsZero() && !time.Now().Before(at) }
