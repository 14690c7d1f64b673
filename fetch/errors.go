package fetch

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"unicode"

	"example.com/crawl/fetch/internal/coding"
	"example.com/crawl/fetch/internal/dial"
	"example.com/crawl/fetch/internal/spool"
	"example.com/crawl/fetch/internal/transport"
	"example.com/crawl/fetch/retry"
)

// Cause is a short, stable name for why an attempt failed.
type Cause string

// The causes of an [Error].
const (
	CauseDNS            Cause = "dns"             // the name could not be looked up
	CauseConnect        Cause = "connect"         // no connection was made, or it broke before an answer
	CauseTLS            Cause = "tls"             // the handshake failed, or the certificate is not trusted
	CauseTimeout        Cause = "timeout"         // the attempt ran out of time
	CauseStall          Cause = "stall"           // the server fell silent
	CauseTruncated      Cause = "truncated"       // the body was cut short
	CauseTooLarge       Cause = "too-large"       // the body is over its limit
	CausePrivateAddress Cause = "private-address" // the address guard refused the host
	CauseEncoding       Cause = "encoding"        // the content encoding could not be undone
	CauseProxy          Cause = "proxy"           // the proxy is out of reach, or refused
	CauseProtocol       Cause = "protocol"        // the answer is not valid HTTP
	CauseRequest        Cause = "request"         // the URL or a header cannot be sent
	CauseCanceled       Cause = "canceled"        // the caller's context was cancelled
)

// Error is the failure of one attempt at one URL. Its message holds no secret and no control character.
type Error struct {
	Cause Cause
	// Retryable says that another attempt may succeed.
	Retryable bool
	// Progressed says that the attempt left more of the file on disk than any before it.
	Progressed bool
	// Unreachable says that the host never answered: no such name, refused, or silent while connecting.
	Unreachable bool
	// Offline says that the fault looks like our own network's: no route, a silent resolver or an absent proxy.
	Offline bool
	Err     error
}

func (e *Error) Error() string {
	if e.Err == nil {
		return string(e.Cause)
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, e.Err.Error())
}

func (e *Error) Unwrap() error { return e.Err }

// LocalError is a fault of this machine, and says nothing of the URL. It never wraps an [Error].
type LocalError struct{ Err error }

func (e *LocalError) Error() string { return e.Err.Error() }
func (e *LocalError) Unwrap() error { return e.Err }

// The kinds of [LocalError] that a caller can act on, for [errors.Is].
var (
	ErrDiskFull     = spool.ErrFull
	ErrTooManyFiles = errors.New("too many open files: lower stages.fetch.concurrency or raise ulimit -n")
)

func localError(err error) *LocalError {
	switch {
	case isOutOfFiles(err):
		err = fmt.Errorf("%w (%w)", ErrTooManyFiles, err)
	case isOutOfSpace(err):
		err = fmt.Errorf("%w (%w)", ErrDiskFull, err)
	}
	return &LocalError{Err: err}
}

func tooLarge(limit int64) *Error {
	const format = "the body is over the limit of %d bytes (limits.max_download, or limits.max_page_size for a page)"
	return &Error{Cause: CauseTooLarge, Err: fmt.Errorf(format, limit)}
}

// connectError explains a failure to get a connection.
func connectError(err error, proxied, handshaking bool) error {
	if isOutOfFiles(err) {
		return localError(err)
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if _, ok := errors.AsType[*dial.RefusedError](err); ok {
		return &Error{Cause: CausePrivateAddress, Err: fmt.Errorf("%w; http.allow_private permits it", err)}
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		err = fmt.Errorf("%w; trust its authority with http.ca_cert, or skip the check with http.insecure", err)
		return &Error{Cause: CauseTLS, Err: err}
	}
	op, _ := errors.AsType[*net.OpError](err)
	if op != nil && op.Op == "proxyconnect" {
		err = fmt.Errorf("cannot reach the proxy (http.proxy): %w", op.Err)
		return &Error{Cause: CauseProxy, Retryable: true, Offline: true, Err: err}
	}
	if tunnel, ok := errors.AsType[*transport.TunnelError](err); ok {
		return tunnelError(tunnel)
	}
	if handshaking {
		return handshakeError(err)
	}
	if proxied {
		return &Error{Cause: CauseProxy, Retryable: true, Err: fmt.Errorf("the proxy did not connect: %w", err)}
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return dnsError(dns)
	}
	return &Error{Cause: CauseConnect, Retryable: true, Unreachable: true, Offline: isNetworkDown(err), Err: err}
}

// tunnelError explains why a proxy did not connect to the host. A SOCKS5 proxy and a silent one give no status.
func tunnelError(tunnel *transport.TunnelError) *Error {
	status := tunnel.Status
	err := fmt.Errorf("the proxy did not connect: %w", tunnel)
	if status == http.StatusProxyAuthRequired {
		err = fmt.Errorf("%w; give its login in http.proxy as http://USER:PASSWORD@HOST:PORT", err)
	}
	hostDown := status == 0 || status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
	retryable := status == 0 || retry.ForStatus(status, 0) != retry.Final
	return &Error{Cause: CauseProxy, Retryable: retryable, Unreachable: hostDown, Err: err}
}

func handshakeError(err error) *Error {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	explained := fmt.Errorf("TLS handshake: %w", err)
	if !notTLS && !isTimeout(err) {
		// An old server may send an alert, choose a version that was not offered, or just hang up.
		const hint = "if the server has only old TLS versions or ciphers, http.insecure allows them"
		explained = fmt.Errorf("%w; %s", explained, hint)
	}
	return &Error{Cause: CauseTLS, Retryable: !notTLS, Unreachable: !notTLS, Err: explained}
}

// dnsError tells apart a name that does not exist, a resolver that answers with a failure, and one out of reach.
// The net package keeps only the text of a socket's error.
func dnsError(err *net.DNSError) error {
	if strings.Contains(err.Err, "too many open files") {
		return &LocalError{Err: fmt.Errorf("%w (%w)", ErrTooManyFiles, err)}
	}
	silent := err.IsTimeout || err.IsTemporary && err.Err != "server misbehaving"
	return &Error{Cause: CauseDNS, Retryable: !err.IsNotFound, Unreachable: true, Offline: silent, Err: err}
}

// responseError explains a failure between sending a request and reading the answer's header.
func responseError(err error) *Error {
	if _, broke := errors.AsType[net.Error](err); broke || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &Error{Cause: CauseConnect, Retryable: true, Offline: isNetworkDown(err),
			Err: fmt.Errorf("the connection ended before an answer: %w", err)}
	}
	return &Error{Cause: CauseProtocol, Retryable: true, Err: err}
}

// bodyError explains a failure to read a body. A network failure is already an [*Error]; any other is a decoder's.
func bodyError(err error, askedPlain bool) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return truncated(err)
	}
	// After a body that expands too much, the next attempt asks for no encoding: a real file may be all zeros.
	retryable := errors.Is(err, coding.ErrBomb) && !askedPlain
	return &Error{Cause: CauseEncoding, Retryable: retryable, Err: fmt.Errorf("undoing Content-Encoding: %w", err)}
}

func truncated(err error) *Error {
	err = fmt.Errorf("the body was cut short: %w", err)
	return &Error{Cause: CauseTruncated, Retryable: true, Offline: isNetworkDown(err), Err: err}
}

func isTimeout(err error) bool {
	e, ok := errors.AsType[net.Error](err)
	return ok && e.Timeout()
}
