package rfc2136

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	miekg "github.com/miekg/dns"
	"golang.org/x/sync/semaphore"

	"github.com/capt-project/terraform-provider-capt/internal/dns"
	"github.com/capt-project/terraform-provider-capt/internal/input"
)

// Settings is the provider's `dns.rfc2136`.
type Settings struct {
	Server       string `tfsdk:"server"`
	KeyName      string `tfsdk:"key_name"`
	KeyAlgorithm string `tfsdk:"key_algorithm"`
	KeySecret    string `tfsdk:"key_secret"`
}

const (
	exchangeTimeout = 10 * time.Second
	// restAfterSilence spares each of many sets its own wait for a server that is down.
	restAfterSilence = 20 * time.Second
	clockFudge       = 300
	// maxConnections is Terraform's default parallelism.
	maxConnections = 10
	// idleTime is short because a server takes few TCP clients (BIND: 150), and many Workspaces may share it.
	idleTime = 200 * time.Millisecond
)

var algorithms = []string{miekg.HmacSHA1, miekg.HmacSHA224, miekg.HmacSHA256, miekg.HmacSHA384, miekg.HmacSHA512}

// server exchanges signed messages over TCP, since a set may not fit a datagram.
type server struct {
	address, keyName, algorithm string
	secrets                     map[string]string
	silentUntil                 atomic.Int64
	// idle holds connections for the next queries.
	idle   chan net.Conn
	hangUp *time.Timer
	busy   *semaphore.Weighted
}

func newServer(settings Settings) (*server, error) {
	s := &server{idle: make(chan net.Conn, maxConnections), address: settings.Server, algorithm: miekg.CanonicalName(cmp.Or(settings.KeyAlgorithm, miekg.HmacSHA256))}
	if _, _, err := net.SplitHostPort(s.address); err != nil {
		s.address = net.JoinHostPort(strings.Trim(s.address, "[]"), "53")
	}
	secret := strings.TrimSpace(settings.KeySecret)
	_, secretErr := base64.StdEncoding.DecodeString(secret)
	switch {
	case settings.Server == "" || strings.ContainsAny(settings.Server, "/ "):
		return nil, input.Invalid("dns.rfc2136.server", "this is not a server's address; write it as host or host:port")
	case (settings.KeyName == "") != (secret == ""):
		return nil, input.Invalid("dns.rfc2136", "key_name and key_secret go together; set both")
	case secretErr != nil:
		return nil, input.Invalid("dns.rfc2136.key_secret", "this is not base64; give the secret as tsig-keygen prints it")
	case !slices.Contains(algorithms, s.algorithm):
		return nil, input.Invalid("dns.rfc2136.key_algorithm", "%q is not supported; use hmac-sha256, or hmac-sha1, -sha224, -sha384 or -sha512", settings.KeyAlgorithm)
	case secret != "":
		s.keyName = miekg.CanonicalName(settings.KeyName)
		s.secrets = map[string]string{s.keyName: secret}
	}
	s.hangUp = time.AfterFunc(idleTime, s.closeIdle)
	s.busy = semaphore.NewWeighted(maxConnections)
	return s, nil
}

func (s *server) closeIdle() {
	for {
		select {
		case conn := <-s.idle:
			_ = conn.Close()
		default:
			return
		}
	}
}

func (s *server) dial(ctx context.Context) (net.Conn, error) {
	if time.Now().UnixNano() < s.silentUntil.Load() {
		return nil, fmt.Errorf("DNS server %s did not answer a moment ago", s.address)
	}
	conn, err := (&net.Dialer{Timeout: exchangeTimeout}).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, s.failure(ctx, err)
	}
	return conn, nil
}

func (s *server) signed(message *miekg.Msg) *miekg.Msg {
	if s.keyName == "" {
		return message
	}
	return message.Copy().SetTsig(s.keyName, s.algorithm, clockFudge, time.Now().Unix())
}

// exchangeOn keeps conn for a later query if the exchange went well, and closes it otherwise.
func (s *server) exchangeOn(ctx context.Context, conn net.Conn, message *miekg.Msg) (*miekg.Msg, error) {
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	client := miekg.Client{Timeout: exchangeTimeout, TsigSecret: s.secrets}
	reply, _, err := client.ExchangeWithConnContext(ctx, s.signed(message), &miekg.Conn{Conn: conn})
	if stop() && err == nil {
		select {
		case s.idle <- conn:
			s.hangUp.Reset(idleTime)
			return reply, nil
		default:
		}
	}
	_ = conn.Close()
	return reply, err
}

// exchange sends a message and returns the reply. Only a query reuses an idle connection, since it is safe to repeat if
// the server has closed that.
func (s *server) exchange(ctx context.Context, message *miekg.Msg) (*miekg.Msg, error) {
	if message.Opcode == miekg.OpcodeQuery {
		select {
		case conn := <-s.idle:
			if reply, err := s.exchangeOn(ctx, conn, message); err == nil {
				return reply, nil
			}
		default:
		}
	}
	conn, err := s.dial(ctx)
	if err != nil {
		return nil, err
	}
	reply, err := s.exchangeOn(ctx, conn, message)
	if err != nil {
		err = s.failure(ctx, err)
	}
	return reply, err
}

func (s *server) failure(ctx context.Context, err error) error {
	if timeout := net.Error(nil); ctx.Err() == nil && errors.As(err, &timeout) && timeout.Timeout() {
		s.silentUntil.Store(time.Now().Add(restAfterSilence).UnixNano())
	}
	return fmt.Errorf("DNS server %s does not answer: %w", s.address, cmp.Or(ctx.Err(), err))
}

var advice = map[int]string{
	miekg.RcodeNotAuth:       "check key_name, key_algorithm and key_secret, and that the server is the zone's primary",
	miekg.RcodeRefused:       "check that the key may update this name; BIND also refuses '_' in a host name, and an MX whose target in the zone has no address",
	miekg.RcodeServerFailure: "see the server's log; by default BIND holds at most 100 records in a set",
}

type refusalError struct {
	address string
	code    int
}

func (e refusalError) Error() string {
	return fmt.Sprintf("DNS server %s answered %s; %s", e.address, miekg.RcodeToString[e.code], cmp.Or(advice[e.code], "see its log"))
}

// send returns the reply to message. Any code but success and those expected is an error.
func (s *server) send(ctx context.Context, message *miekg.Msg, expected ...int) (*miekg.Msg, error) {
	if err := s.busy.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.busy.Release(1)
	reply, err := s.exchange(ctx, message)
	if reply != nil && reply.Rcode != miekg.RcodeSuccess && !slices.Contains(expected, reply.Rcode) {
		return nil, refusalError{s.address, reply.Rcode}
	}
	return reply, err
}

func (s *server) query(ctx context.Context, key dns.Key, expected ...int) (*miekg.Msg, error) {
	question := new(miekg.Msg).SetQuestion(key.Name+".", miekg.StringToType[key.Type])
	question.RecursionDesired = false
	return s.send(ctx, question, append(expected, miekg.RcodeNameError)...)
}

func (s *server) transfer(ctx context.Context, zone string) (records []miekg.RR, err error) {
	conn, err := s.dial(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	transfer := miekg.Transfer{Conn: &miekg.Conn{Conn: conn}, TsigSecret: s.secrets, ReadTimeout: exchangeTimeout}
	envelopes, err := transfer.In(s.signed(new(miekg.Msg).SetAxfr(zone+".")), s.address)
	if err == nil {
		for envelope := range envelopes {
			records = append(records, envelope.RR...)
			err = cmp.Or(err, envelope.Error)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("a delegation to a zone on the same server can only be read by transferring %s; allow that for the key: %w", zone, err)
	}
	return records, nil
}
