package testenv

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"
)

// BIND is a primary server. The key may update and transfer every zone but LockedZone.
type BIND struct{ Address, KeyName, KeySecret string }

// The zones that BIND serves.
const (
	Zone        = "example.test"
	ChildZone   = "child.example.test"
	LockedZone  = "locked.test"
	ReverseZone = "2.0.192.in-addr.arpa"
)

// NewBIND starts a server that is nobody else's.
func (e *Env) NewBIND() (*BIND, error) {
	path, env, err := named()
	if err != nil {
		return nil, err
	}
	b := &BIND{Address: FreeAddress(), KeyName: "terraform.", KeySecret: base64.StdEncoding.EncodeToString([]byte(rand.Text()))}
	dir := filepath.Join(e.Dir, "bind-"+portOf(b.Address))
	config := fmt.Sprintf(`options {
  directory %q; pid-file none; session-keyfile none;
  listen-on port %s { 127.0.0.1; }; listen-on-v6 { none; };
  recursion no; notify no; dnssec-validation no;
};
controls { };
key %q { algorithm hmac-sha256; secret %q; };
`, dir, portOf(b.Address), b.KeyName, b.KeySecret)
	files := map[string]string{}
	for _, zone := range []string{Zone, ChildZone, LockedZone, ReverseZone} {
		allowed := fmt.Sprintf("key %q;", b.KeyName)
		if zone == LockedZone {
			allowed = "none;"
		}
		config += fmt.Sprintf("zone %[1]q { type primary; file %[1]q; allow-update { %[2]s }; allow-transfer { %[2]s }; };\n", zone, allowed)
		files[zone] = "$TTL 300\n@ SOA ns.invalid. admin.invalid. 1 3600 600 86400 60\n@ NS ns.invalid.\n"
	}
	files["named.conf"] = config
	if err := WriteFiles(dir, files); err != nil {
		return nil, err
	}
	command := exec.Command(path, "-g", "-4", "-c", filepath.Join(dir, "named.conf"))
	command.Env = append(os.Environ(), env...)
	_, err = e.start(command, func() error {
		for _, zone := range []string{Zone, ChildZone, LockedZone, ReverseZone} {
			if records, err := b.Lookup(zone, "SOA"); len(records) == 0 {
				return errors.Join(fmt.Errorf("zone %s is not loaded", zone), err)
			}
		}
		return nil
	})
	return b, err
}

// Lookup returns the answers of one type, sorted, as "TTL data".
func (b *BIND) Lookup(name, recordType string) ([]string, error) {
	reply, _, err := (&dns.Client{Net: "tcp"}).Exchange(new(dns.Msg).SetQuestion(dns.Fqdn(name), dns.StringToType[recordType]), b.Address)
	if err != nil {
		return nil, err
	}
	var answers []string
	for _, record := range reply.Answer {
		if header := record.Header(); header.Rrtype == dns.StringToType[recordType] {
			answers = append(answers, fmt.Sprint(header.Ttl, " ", strings.TrimPrefix(record.String(), header.String())))
		}
	}
	slices.Sort(answers)
	return answers, nil
}

// Add writes records in zone-file form, as somebody else would.
func (b *BIND) Add(zone string, lines ...string) error {
	update := new(dns.Msg).SetUpdate(dns.Fqdn(zone))
	for _, line := range lines {
		record, err := dns.NewRR(line)
		if err != nil {
			return err
		}
		update.Insert([]dns.RR{record})
	}
	update.SetTsig(b.KeyName, dns.HmacSHA256, 300, time.Now().Unix())
	reply, _, err := (&dns.Client{Net: "tcp", TsigSecret: map[string]string{b.KeyName: b.KeySecret}}).Exchange(update, b.Address)
	if err == nil && reply.Rcode != dns.RcodeSuccess {
		err = errors.New(dns.RcodeToString[reply.Rcode])
	}
	return err
}
