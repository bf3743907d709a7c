package input

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"net/url"
	"strings"
)

// PEM accepts PEM or base64 of PEM and returns PEM. Other text comes back as it is, for a parser to refuse.
func PEM(text string) []byte {
	text = strings.TrimSpace(Clean(text))
	if decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")); err == nil {
		text = strings.TrimSpace(Clean(string(decoded)))
	}
	if text == "" {
		return nil
	}
	return []byte(text + "\n")
}

// Certificates returns text as PEM after checking that it holds certificates and nothing else.
func Certificates(attribute, text string) ([]byte, error) {
	if text == "" {
		return nil, nil
	}
	bundle := PEM(text)
	block, rest := pem.Decode(bundle)
	if block == nil {
		return nil, Invalid(attribute, "this is not a certificate; give PEM (-----BEGIN CERTIFICATE-----) or base64 of PEM")
	}
	for ; block != nil; block, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return nil, Invalid(attribute, "its %s block is not a certificate (%w); give only certificates", block.Type, err)
		}
	}
	return bundle, nil
}

// KeyPair checks the client_certificate and client_key of the object at parent and returns both as PEM.
func KeyPair(parent, certificate, key string) (certificatePEM, keyPEM []byte, err error) {
	if certificate == "" && key == "" {
		return nil, nil, nil
	}
	if certificate == "" || key == "" {
		return nil, nil, Invalid(parent, "client_certificate and client_key go together; set both")
	}
	certificatePEM, err = Certificates(parent+".client_certificate", certificate)
	if err != nil {
		return nil, nil, err
	}
	keyPEM = PEM(key)
	if _, err := tls.X509KeyPair(certificatePEM, keyPEM); err != nil {
		return nil, nil, Invalid(parent+".client_key", "this is not the key of client_certificate (%w); give the matching key as PEM", err)
	}
	return certificatePEM, keyPEM, nil
}

// Endpoint checks that text is the URL of a server.
func Endpoint(attribute, text string) error {
	parsed, err := url.Parse(text)
	isHTTP := err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http")
	if !isHTTP || parsed.Hostname() == "" {
		return Invalid(attribute, "this is not a URL; write it as https://host or https://host:port")
	}
	return nil
}
