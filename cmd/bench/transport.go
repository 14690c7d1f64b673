package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// transport is how a job's requests travel. A server answers over one transport
// only, so a side that did the whole job has used it.
type transport int

const (
	plain transport = iota // HTTP/1.1
	tls1                   // HTTP/1.1 over TLS
	tls2                   // HTTP/2 over TLS
	transports
)

func (t transport) String() string { return [...]string{"plain", "tls", "h2"}[t] }

func (t transport) scheme() string {
	if t == plain {
		return "http"
	}
	return "https"
}

// secured returns each job over TLS with HTTP/1.1 and with HTTP/2.
func secured(jobs ...job) []job {
	var all []job
	for _, j := range jobs {
		all = append(all, j.over(tls1, "TLS, HTTP/1.1"), j.over(tls2, "TLS, HTTP/2"))
	}
	return all
}

// over returns the job on a secure transport, less the sides that cannot use it.
func (j job) over(t transport, title string) job {
	j.name, j.title, j.transport = j.name+"-"+t.String(), j.title+" ("+title+")", t
	j.sides = slices.DeleteFunc(slices.Clone(j.sides), func(s side) bool { return t == tls2 && s.lacksHTTP2 })
	for i := range j.sides {
		j.sides[i].command += " " + j.sides[i].trust + " $WORK/" + certificateFile
	}
	return j
}

const certificateFile, keyFile = "certificate.pem", "key.pem"

// writeCertificate makes a certificate for 127.0.0.1 that is its own authority.
func writeCertificate(dir string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "crawl bench"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 0, 7),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	write := func(name, kind string, der []byte) error {
		return os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
	}
	return errors.Join(write(certificateFile, "CERTIFICATE", certificate), write(keyFile, "PRIVATE KEY", private))
}
