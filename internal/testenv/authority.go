package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"path/filepath"
	"time"
)

// Authority is the CA of every TLS server in an environment.
type Authority struct {
	// PEM is its certificate, and File holds that.
	PEM, File   string
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// KeyPair is a certificate and its key, as PEM.
type KeyPair struct{ Certificate, Key string }

func newAuthority(folder string) (*Authority, error) {
	a := &Authority{File: filepath.Join(folder, "ca.pem")}
	a.certificate = &x509.Certificate{Subject: pkix.Name{CommonName: "capt test CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	pair, key := a.sign(a.certificate)
	a.PEM = pair.Certificate
	a.key = key
	return a, WriteFiles(folder, map[string]string{"ca.pem": a.PEM})
}

// must is for steps that fail only if the code here is wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (a *Authority) sign(template *x509.Certificate) (KeyPair, *ecdsa.PrivateKey) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	signer := a.key
	if signer == nil {
		signer = key
	}
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().Add(24 * time.Hour)
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return KeyPair{
		Certificate: encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, a.certificate, key.Public(), signer))),
		Key:         encode("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(key))),
	}, key
}

// Issue returns a certificate for loopback and for name. As a client's, it makes name a cluster admin.
func (a *Authority) Issue(name string) KeyPair {
	pair, _ := a.sign(&x509.Certificate{
		Subject:  pkix.Name{CommonName: name, Organization: []string{"system:masters"}},
		DNSNames: []string{name, "localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
	return pair
}

// serverConfig answers for whichever name the client asks for.
func (a *Authority) serverConfig() *tls.Config {
	issue := func(name string) tls.Certificate {
		pair := a.Issue(name)
		return must(tls.X509KeyPair([]byte(pair.Certificate), []byte(pair.Key)))
	}
	return &tls.Config{
		Certificates:   []tls.Certificate{issue("localhost")},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) { return new(issue(hello.ServerName)), nil },
	}
}

// Transport trusts this CA alone.
func (a *Authority) Transport() *http.Transport {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(a.PEM))
	return &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
}
